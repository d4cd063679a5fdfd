//! What can go wrong, sorted by what the caller should do about it.

use lock_core::api::{Code, Problem};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The service said no. The problem's `code` says why.
    #[error(transparent)]
    Refused(#[from] Box<Problem>),
    /// The write found another version in the row, and changed nothing.
    #[error("the record has changed since the form was made")]
    Conflict,
    /// No answer came. The call may or may not have taken effect.
    #[error("editlock cannot be reached: {0}")]
    Unreachable(#[from] ureq::Error),
    /// Something other than the service answered, such as a proxy.
    #[error("editlock's address answered {status} with {body:?}")]
    Unexpected { status: u16, body: String },
    /// A setting, an argument or a webhook is not acceptable.
    #[error("{what}: {cause}")]
    Invalid { what: &'static str, cause: String },
}

impl Error {
    /// The service's reason, if it gave one.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Refused(problem) => Some(problem.code),
            _ => None,
        }
    }
}

pub(crate) fn invalid<C: ToString>(what: &'static str) -> impl Fn(C) -> Error {
    move |cause| Error::Invalid { what, cause: cause.to_string() }
}
