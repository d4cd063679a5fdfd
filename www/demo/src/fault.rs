//! Why a request failed, as a status and words for the user.

use std::sync::Arc;

use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use editlock_client::{Error, api::Code};

use crate::{
    visit::Person,
    words::{self, Words},
};

pub type Reply = Result<Response, Fault>;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Lock(#[from] Error),
    #[error("the database failed: {0}")]
    Database(#[from] rusqlite::Error),
    /// The desk's own rules say no.
    #[error("{}", .0.english)]
    Rejected(Words),
    #[error("not found")]
    NotFound,
    #[error("{} is signed out", .0.name)]
    SignedOut(Person),
}

impl Fault {
    /// Also logs what the operator should know of.
    pub fn explain(&self) -> (StatusCode, Words) {
        let (status, words) = match self {
            Self::Lock(Error::Conflict) => (StatusCode::CONFLICT, words::CHANGED),
            Self::Lock(Error::Invalid { .. }) => (StatusCode::BAD_REQUEST, words::NOT_YOURS),
            Self::Lock(Error::Refused(problem)) if problem.status < 500 => match problem.code {
                Code::StaleVersion => (StatusCode::CONFLICT, words::CHANGED),
                Code::StepOutOfTurn | Code::StepOpen | Code::StepsMissing | Code::NoOperation => {
                    (StatusCode::CONFLICT, words::OUT_OF_TURN)
                }
                Code::LockLost
                | Code::SessionEnded
                | Code::OperationInProgress
                | Code::OperationCompleted => (StatusCode::CONFLICT, words::NOT_YOURS),
                _ => (StatusCode::INTERNAL_SERVER_ERROR, words::BROKEN),
            },
            Self::Lock(_) => (StatusCode::SERVICE_UNAVAILABLE, words::UNAVAILABLE),
            Self::Database(_) => (StatusCode::INTERNAL_SERVER_ERROR, words::BROKEN),
            Self::Rejected(words) => (StatusCode::UNPROCESSABLE_ENTITY, *words),
            Self::NotFound => (StatusCode::NOT_FOUND, words::NOT_FOUND),
            Self::SignedOut(_) => (StatusCode::UNAUTHORIZED, words::SIGNED_OUT),
        };
        if status.is_server_error() {
            eprintln!("{self}");
        }
        (status, words)
    }
}

/// [`crate::layers::browser_rules`] knows the language, and makes the page.
impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        Extension(Arc::new(self)).into_response()
    }
}
