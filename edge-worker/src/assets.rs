//! The widget, the console and the OpenAPI document, which the build bundles with the Worker.

use wasm_bindgen::prelude::*;
use web_sys::Response;

use crate::{
    incoming::Incoming,
    js::{self, Fallible},
};

const CONSOLE_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[wasm_bindgen]
extern "C" {
    pub type Asset;
    #[wasm_bindgen(js_namespace = EDITLOCK_ASSETS, js_name = get)]
    pub fn find(path: &str) -> Option<Asset>;
    #[wasm_bindgen(method, getter, js_name = "type")]
    fn content_type(this: &Asset) -> String;
    #[wasm_bindgen(method, getter)]
    fn cache(this: &Asset) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn etag(this: &Asset) -> String;
    #[wasm_bindgen(method, getter)]
    fn plain(this: &Asset) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn gzip(this: &Asset) -> JsValue;
}

fn accepts_gzip(header: &str) -> bool {
    header.split(',').any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let weight = weight.split_once('=').and_then(|(_, weight)| weight.trim().parse::<f32>().ok());
        coding.trim().eq_ignore_ascii_case("gzip") && weight.is_none_or(|weight| weight > 0.0)
    })
}

pub fn serve(asset: &Asset, incoming: &Incoming) -> Fallible<Response> {
    let (etag, content_type) = (asset.etag(), asset.content_type());
    let mut headers = vec![
        ("content-type", content_type.as_str().into()),
        ("cache-control", asset.cache()),
        ("etag", etag.as_str().into()),
        ("vary", "Accept-Encoding".into()),
        ("access-control-allow-origin", "*".into()),
        ("cross-origin-resource-policy", "cross-origin".into()),
        ("x-content-type-options", "nosniff".into()),
    ];
    if content_type.starts_with("text/html") {
        headers.push(("content-security-policy", CONSOLE_POLICY.into()));
    }
    let (status, body) = if incoming.header("if-none-match").is_some_and(|known| known.contains(&etag)) {
        (304, JsValue::NULL)
    } else if incoming.header("accept-encoding").is_some_and(|header| accepts_gzip(&header)) {
        headers.push(("content-encoding", "gzip".into()));
        (200, asset.gzip())
    } else {
        (200, asset.plain())
    };
    let init =
        [("status", status.into()), ("headers", js::object(headers).into()), ("encodeBody", "manual".into())];
    js::response(&body, &js::object(init))
}
