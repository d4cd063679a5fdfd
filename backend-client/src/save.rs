//! The save recipe: verify, write where the version matches, report.

use lock_core::{
    Fence, Token, Version,
    api::{OneResource, ReportSave, Resource, Verify, endpoint},
};

use crate::{Caller, Error, error::invalid};

/// What a posted form says: that it holds this lock, and was made from this version.
#[derive(Clone, Debug)]
pub struct Claim {
    pub resource: Resource,
    pub token: Token,
    pub version: Version,
}

impl Claim {
    /// Takes the form's `editlock_token` and `editlock_version`.
    pub fn new(resource: &str, token: &str, version: &str) -> Result<Self, Error> {
        if token.trim().is_empty() {
            return Err(invalid("editlock_token")("is missing: the page did not hold the lock"));
        }
        Ok(Self {
            resource: Resource::new(resource).map_err(invalid("the resource"))?,
            token: Token(token.trim().into()),
            version: version
                .parse()
                .map_err(|expected| invalid("editlock_version")(format!("must be {expected}")))?,
        })
    }
}

/// A write that has committed.
#[derive(Debug)]
pub struct Written<T> {
    pub value: T,
    /// Why the service could not be told. The write stands, and the row's version still guards it.
    pub unreported: Option<Error>,
}

impl Caller<'_> {
    /// Runs `write` if the claim is good, and keeps the lock.
    ///
    /// `write` commits `UPDATE … WHERE id = ? AND version = ?` and returns the new version, or `None` if
    /// no row changed, which becomes [`Error::Conflict`].
    pub fn save<E: From<Error>>(
        &self,
        claim: &Claim,
        write: impl FnOnce(Fence) -> Result<Option<Version>, E>,
    ) -> Result<Written<Version>, E> {
        let version = write(self.verify(claim)?)?.ok_or(Error::Conflict)?;
        Ok(self.report(claim, version, false))
    }

    /// As [`save`](Self::save), and then gives the lock up.
    pub fn save_and_release<E: From<Error>>(
        &self,
        claim: &Claim,
        write: impl FnOnce(Fence) -> Result<Option<Version>, E>,
    ) -> Result<Written<Version>, E> {
        let version = write(self.verify(claim)?)?.ok_or(Error::Conflict)?;
        Ok(self.report(claim, version, true))
    }

    /// Runs `delete` if the claim is good, and tells everyone who has the record open.
    ///
    /// `delete` commits `DELETE … WHERE id = ? AND version = ?` and returns whether a row went.
    pub fn delete<E: From<Error>>(
        &self,
        claim: &Claim,
        delete: impl FnOnce(Fence) -> Result<bool, E>,
    ) -> Result<Written<()>, E> {
        if !delete(self.verify(claim)?)? {
            return Err(Error::Conflict.into());
        }
        let forgotten = self.call::<endpoint::Forget>(&OneResource { resource: claim.resource.clone() });
        Ok(Written { value: (), unreported: forgotten.err() })
    }

    /// Reports a version written with no lock, by a batch job or a compensation.
    pub fn saved(&self, resource: Resource, version: Version) -> Result<(), Error> {
        self.call::<endpoint::Saved>(&ReportSave { resource, version, token: None, release: None }).map(drop)
    }

    fn verify(&self, claim: &Claim) -> Result<Fence, Error> {
        let Claim { resource, token, version } = claim.clone();
        let request = Verify { resource, token, version: Some(version), hold_ms: None };
        Ok(self.call::<endpoint::Verify>(&request)?.fence)
    }

    fn report(&self, claim: &Claim, version: Version, release: bool) -> Written<Version> {
        let Claim { resource, token, .. } = claim.clone();
        let request = ReportSave { resource, version, token: Some(token), release: Some(release) };
        Written { value: version, unreported: self.call::<endpoint::Saved>(&request).err() }
    }
}
