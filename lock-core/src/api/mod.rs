//! The bodies of the HTTP API. The OpenAPI document is generated from them.

mod admin;
mod locks;
mod operations;
mod problem;
mod routes;
mod values;

pub use admin::*;
pub use locks::*;
pub use operations::*;
pub use problem::*;
pub use routes::*;
pub use values::*;

/// Declares request bodies, which refuse unknown fields.
macro_rules! requests {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        $item
    )*};
}

/// Declares answers, to which a later service may add fields.
macro_rules! answers {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $item
    )*};
}

use {answers, requests};
