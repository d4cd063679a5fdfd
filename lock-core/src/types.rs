//! The nouns that pages, backends and the service share.

use alloc::string::String;

use serde::{Deserialize, Serialize};

use crate::limits;

/// A duration, or an instant counted from 1970.
pub type Millis = u64;

/// A grant's number, from one counter per space that only rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fence(pub u64);

/// The secret that names one grant.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Token(pub String);

impl Token {
    /// The token's beginning, which tells a page its own saves and opens nothing.
    pub fn mark(&self) -> &str {
        self.0.get(..16).unwrap_or_default()
    }

    /// The number that the space's audit log had reached when the token was made.
    pub fn made_at(&self) -> Option<u64> {
        u64::from_str_radix(self.0.get(48..)?, 16).ok()
    }
}

impl core::fmt::Debug for Token {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Token(..)")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct User {
    pub id: String,
    pub name: String,
}

/// What renews a lock, and what ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Renewed by the page's heartbeats; ends when the page is left.
    #[default]
    Heartbeat,
    /// Bound to a login; renewed by each step, save or `renew`; kept across pages.
    Session,
}

impl Policy {
    pub fn default_ttl_ms(self) -> Millis {
        match self {
            Self::Heartbeat => limits::HEARTBEAT_TTL_MS,
            Self::Session => limits::SESSION_TTL_MS,
        }
    }
}

/// Where an operation stands. A resource whose last operation is `compensated` is `idle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Idle,
    InProgress,
    Completed,
    Compensating,
    NeedsAttention,
    Compensated,
}

/// What others see of an unfinished operation: "X is at step 2 of 3".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Progress {
    pub status: Status,
    pub step: u32,
    pub steps: Option<u32>,
}

/// Whether `pattern` is the name, or a prefix of it followed by `*`.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern
        .as_bytes()
        .strip_suffix(b"*")
        .map_or(pattern == name, |prefix| name.as_bytes().starts_with(prefix))
}
