//! The files of `static/`, built into the program.

use axum::{extract::Path, http::header::CONTENT_TYPE, response::IntoResponse};

use crate::fault::{Fault, Reply};

pub async fn serve(Path(file): Path<String>) -> Reply {
    let (kind, text) = match file.as_str() {
        "autosave.js" => ("text/javascript", include_str!("../../static/autosave.js")),
        "desk.css" => ("text/css", include_str!("../../static/desk.css")),
        "front.css" => ("text/css", include_str!("../../static/front.css")),
        "front.js" => ("text/javascript", include_str!("../../static/front.js")),
        "icon.svg" => ("image/svg+xml", include_str!("../../static/icon.svg")),
        _ => return Err(Fault::NotFound),
    };
    Ok(([(CONTENT_TYPE, kind)], text).into_response())
}
