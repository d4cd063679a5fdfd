//! Parses requests, naming the field at fault.

use serde::de::DeserializeOwned;

use crate::api::{Code, Method, Outcome};

pub(crate) fn request<T: DeserializeOwned>(method: Method, input: &[u8]) -> Outcome<T> {
    if method != Method::Get {
        return json(input);
    }
    // A form's empty filter field means no filter.
    let mut query = form_urlencoded::Serializer::new(String::new());
    let query =
        query.extend_pairs(form_urlencoded::parse(input).filter(|(_, value)| !value.is_empty())).finish();
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(form_urlencoded::parse(
        query.as_bytes(),
    )))
    .map_err(|cause| Code::InvalidRequest.because(format!("The query is wrong: {cause}.")))
}

pub(crate) fn json<T: DeserializeOwned>(input: &[u8]) -> Outcome<T> {
    let wrong =
        |cause: &dyn std::fmt::Display| Code::InvalidRequest.because(format!("The JSON is wrong: {cause}."));
    // Serde would fill a struct from an array, by position.
    if !input.trim_ascii_start().starts_with(b"{") {
        return Err(wrong(&"expected an object, starting with `{`"));
    }
    // Tracking the path costs time, so only a failure pays for it.
    serde_json::from_slice(input).map_err(|cause| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(input)) {
            Err(with_path) => wrong(&with_path),
            Ok(_) => wrong(&cause),
        }
    })
}
