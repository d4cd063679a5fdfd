//! The address's fragment names the view and its filters, as in `#audit?resource=orders%2F42`.
//! The filters are the API's own query parameters.

use serde::de::DeserializeOwned;
use wasm_bindgen::{JsValue, UnwrapThrowExt};

use crate::dom;

pub struct Route {
    pub view: String,
    pub filters: Vec<(String, String)>,
}

impl Route {
    pub fn new(view: &str, filter: &str, value: &str) -> Self {
        Self { view: view.into(), filters: vec![(filter.into(), value.into())] }
    }

    pub fn current() -> Self {
        let hash = dom::window().location().hash().unwrap_throw();
        let hash = hash.trim_start_matches('#');
        let (view, query) = hash.split_once('?').unwrap_or((hash, ""));
        Self { view: view.into(), filters: serde_urlencoded::from_str(query).unwrap_or_default() }
    }

    fn query_string(&self) -> String {
        serde_urlencoded::to_string(&self.filters).unwrap_throw()
    }

    pub fn href(&self) -> String {
        format!("#{}?{}", self.view, self.query_string()).trim_end_matches('?').into()
    }

    pub fn filter(&self, name: &str) -> Option<&str> {
        self.filters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn query<Q: DeserializeOwned>(&self) -> Result<Q, String> {
        serde_urlencoded::from_str(&self.query_string())
            .map_err(|cause| format!("A filter cannot be used: {cause}."))
    }

    /// Makes this the address, with no new history entry and no `hashchange`.
    pub fn remember(&self) {
        // Safari refuses when this is called very often, which costs only the address.
        let history = dom::window().history().unwrap_throw();
        history.replace_state_with_url(&JsValue::NULL, "", Some(&self.href())).ok();
    }
}
