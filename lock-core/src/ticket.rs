//! Tickets: HS256 JWTs that the application's backend signs.

use chrono::DateTime;
use jwt_compact::{
    AlgorithmExt, Header, UntrustedToken, ValidationError,
    alg::{Hs256, Hs256Key},
};
use serde::{Deserialize, Serialize};

use crate::{
    Millis, User,
    api::{Code, Name, Outcome, Role},
    limits,
};

const AUDIENCE: &str = "editlock";
/// How far ahead of the service a backend's clock may run.
const CLOCK_SKEW_MS: Millis = limits::MINUTE;

/// What a valid ticket says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub user: User,
    pub space: String,
    /// Resource names, or prefixes ending in `*`.
    pub scope: Vec<String>,
    pub role: Role,
    pub takeover: bool,
    pub sid: Option<String>,
    pub issued_at: Option<Millis>,
    pub expires_at: Millis,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    aud: OneOrMany,
    sub: Name,
    name: Option<String>,
    space: Name,
    scope: OneOrMany,
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    takeover: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sid: Option<Name>,
}

/// JWT libraries write a list of one as a bare string.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(item) => vec![item],
            Self::Many(items) => items,
        }
    }
}

/// A key that signs and checks tickets.
#[derive(Clone)]
pub struct Secret(Hs256Key);

impl Secret {
    pub fn new(text: &str) -> Result<Self, String> {
        match text.len() {
            length if length < limits::SECRET_MIN_BYTES => {
                Err(format!("is {length} bytes long; it needs {} or more", limits::SECRET_MIN_BYTES))
            }
            _ => Ok(Self(Hs256Key::new(text))),
        }
    }
}

fn invalid(cause: impl std::fmt::Display) -> Box<crate::api::Problem> {
    Code::TicketInvalid.because(format!("The ticket {cause}."))
}

impl Ticket {
    pub fn sign(&self, secret: &Secret) -> Outcome<String> {
        let name = |claim: &str, text: &str| {
            Name::new(text).map_err(|cause| invalid(format!("has a `{claim}` that {cause}")))
        };
        let mut claims = jwt_compact::Claims::new(Claims {
            aud: OneOrMany::One(AUDIENCE.into()),
            sub: name("sub", &self.user.id)?,
            name: Some(self.user.name.clone()),
            space: name("space", &self.space)?,
            scope: OneOrMany::Many(self.scope.clone()),
            role: self.role,
            takeover: self.takeover.then_some(true),
            sid: self.sid.as_deref().map(|sid| name("sid", sid)).transpose()?,
        });
        [claims.expiration, claims.issued_at] = [Some(self.expires_at), self.issued_at]
            .map(|at| DateTime::from_timestamp_millis(at?.cast_signed()));
        let header = Header::empty().with_token_type("JWT");
        Hs256
            .token(&header, &claims, &secret.0)
            .map_err(|cause| invalid(format!("cannot be signed: {cause}")))
    }

    /// Checks a ticket for `space` against each of `secrets`.
    pub fn check(text: &str, secrets: &[Secret], space: &str, now: Millis) -> Outcome<Self> {
        let signed = signed_claims(text.trim(), secrets)?;
        let millis = |time: DateTime<_>| u64::try_from(time.timestamp_millis()).unwrap_or(0);
        let expires_at = signed.expiration.map(millis).ok_or_else(|| invalid("has no `exp`"))?;
        if signed.not_before.is_some_and(|time| millis(time) > now + CLOCK_SKEW_MS) {
            return Err(invalid("is not valid yet (`nbf`)"));
        }
        let claims: Claims = serde_path_to_error::deserialize(signed.custom)
            .map_err(|cause| invalid(format!("has a wrong claim: {cause}")))?;
        if !claims.aud.into_vec().iter().any(|audience| audience == AUDIENCE) {
            return Err(invalid("needs `aud` to be \"editlock\""));
        }
        // An ended login is remembered only so long, and its tickets must not outlive that.
        if claims.sid.is_some() && expires_at > now + limits::RETENTION_MS {
            return Err(invalid("has a `sid`, so its `exp` must be in seconds and within 30 days"));
        }
        if claims.sid.is_some() && signed.issued_at.is_some_and(|time| millis(time) > now + CLOCK_SKEW_MS) {
            return Err(invalid("has an `iat` in the future; it must be in seconds"));
        }
        let mut name =
            claims.name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| claims.sub.to_string());
        // A long display name is no reason to lock its user out.
        name.truncate(name.floor_char_boundary(limits::NAME_BYTES));
        let ticket = Self {
            user: User { id: claims.sub.to_string(), name },
            space: claims.space.to_string(),
            scope: claims.scope.into_vec(),
            role: claims.role,
            takeover: claims.takeover.unwrap_or(false),
            sid: claims.sid.map(|sid| sid.to_string()),
            issued_at: signed.issued_at.map(millis),
            expires_at,
        };
        ticket.check_use(space, now)?;
        Ok(ticket)
    }

    /// The part of [`Self::check`] that can turn out differently for the same ticket.
    pub fn check_use(&self, space: &str, now: Millis) -> Outcome<()> {
        self.check_time(now)?;
        if self.space == space {
            return Ok(());
        }
        Err(Code::WrongSpace.because(format!("The ticket is for space {:?}, not {space:?}.", self.space)))
    }

    pub fn check_time(&self, now: Millis) -> Outcome<()> {
        match now.checked_sub(self.expires_at) {
            Some(ago) => {
                Err(Code::TicketExpired
                    .because(format!("The ticket expired {} s ago.", ago / limits::SECOND)))
            }
            None => Ok(()),
        }
    }

    pub fn covers(&self, resource: &str) -> bool {
        self.scope.iter().any(|entry| crate::matches(entry, resource))
    }

    pub fn check_scope(&self, resource: &str) -> Outcome<()> {
        if self.covers(resource) {
            return Ok(());
        }
        Err(Code::OutOfScope.because(format!("The ticket's `scope` does not cover {resource:?}.")))
    }

    pub fn check_role(&self, needed: Role) -> Outcome<()> {
        if self.role >= needed {
            return Ok(());
        }
        let roles = format!("{needed:?}; the ticket has {:?}", self.role).to_lowercase();
        Err(Code::Forbidden.because(format!("This needs the `role` {roles}.")))
    }

    pub fn may_take_over(&self) -> bool {
        self.role == Role::Admin || (self.takeover && self.role >= Role::Editor)
    }
}

fn signed_claims(text: &str, secrets: &[Secret]) -> Outcome<jwt_compact::Claims<serde_json::Value>> {
    if text.is_empty() {
        return Err(Code::TicketMissing.because("Send the ticket as `Authorization: Bearer <ticket>`."));
    }
    if text.len() > limits::TICKET_BYTES {
        return Err(invalid(format!(
            "is longer than {} bytes; use prefixes in its `scope`",
            limits::TICKET_BYTES
        )));
    }
    let token = UntrustedToken::new(text).map_err(|cause| invalid(format!("is not a JWT: {cause}")))?;
    for secret in secrets {
        match Hs256.validator(&secret.0).validate(&token) {
            Ok(valid) => return Ok(valid.into_parts().1),
            Err(ValidationError::InvalidSignature) => {}
            Err(ValidationError::MalformedClaims(cause)) => {
                return Err(invalid(format!("has a wrong claim: {cause}")));
            }
            Err(cause) => return Err(invalid(format!("must be signed with HS256: {cause}"))),
        }
    }
    Err(invalid("has a wrong signature: it was not signed with the service's EDITLOCK_SECRET"))
}
