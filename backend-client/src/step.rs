//! Operations, and the marker recipe for their steps.

use lock_core::{
    Version,
    api::{
        BeginStep, Cancel, Code, Complete, Data, FinishStep, Name, Note, OneResource, Operation, Resource,
        ResourceStatus, Start, StepBegun, Ttl, endpoint,
    },
};
use serde_json::Value;

use crate::{Caller, Claim, Error, error::invalid};

/// One step, as the log will show it.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    /// From 1: the operation's next step, or an earlier one again.
    pub number: u32,
    pub name: &'a str,
    /// Comes back with the step's compensation.
    pub data: Value,
    pub compensate: bool,
}

/// What became of an attempt at a step, by the application's table of markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// Its transaction committed, and left the row at this version.
    Committed(Version),
    /// It did not commit, and now never can.
    Void,
}

impl Caller<'_> {
    pub fn status(&self, resource: Resource) -> Result<ResourceStatus, Error> {
        self.call::<endpoint::Status>(&OneResource { resource })
    }

    /// Starts an operation that waits `resume_ms` (5 minutes if `None`) for its owner once its lock has ended.
    pub fn start(
        &self,
        claim: &Claim,
        name: &str,
        steps: u32,
        resume_ms: Option<Ttl>,
    ) -> Result<Operation, Error> {
        let Claim { resource, token, version } = claim.clone();
        let name = Some(Name::new(name).map_err(invalid("the operation's name"))?);
        let steps = Some(u64::from(steps).try_into().map_err(invalid("the number of steps"))?);
        let request = Start { resource, token, version: Some(version), name, steps, resume_ms };
        Ok(self.call::<endpoint::Start>(&request)?.operation)
    }

    /// Logs a step as begun, runs `work`, and logs how it ended.
    ///
    /// `work` inserts the marker that it is given under a unique key, in the transaction that makes the
    /// step's changes, and returns the row's new version. If the marker is there already it must fail.
    ///
    /// `settle` inserts a marker as void unless it is there, and says what is there now. It decides an
    /// attempt whose end is in doubt: one that a crash left open, or this one if `work` fails.
    pub fn step<E: From<Error>>(
        &self,
        claim: &Claim,
        step: Step,
        work: impl FnOnce(&str) -> Result<Version, E>,
        settle: impl Fn(&str) -> Result<Attempt, E>,
    ) -> Result<(Operation, Version), E> {
        let request = begin_request(claim, step)?;
        let begin = || self.call::<endpoint::BeginStep>(&request);
        let StepBegun { marker, .. } = match begin() {
            Ok(answer) => answer,
            Err(error) => {
                let Some(open) = open_marker(&error) else { return Err(error.into()) };
                self.finish(claim, open, settle(open)?)?;
                begin()?
            }
        };
        let version = match work(&marker) {
            Ok(version) => version,
            // An error at the commit does not prove that nothing was committed.
            Err(error) => match settle(&marker)? {
                Attempt::Committed(version) => version,
                Attempt::Void => {
                    // The step's own error matters more; the next attempt closes this one if need be.
                    let _ = self.finish(claim, &marker, Attempt::Void);
                    return Err(error);
                }
            },
        };
        Ok((self.finish(claim, &marker, Attempt::Committed(version))?, version))
    }

    /// Ends the operation and releases the lock. The claim's version is the one that the last step left.
    pub fn complete(&self, claim: &Claim) -> Result<Operation, Error> {
        let Claim { resource, token, version } = claim.clone();
        Ok(self.call::<endpoint::Complete>(&Complete { resource, token, version: Some(version) })?.operation)
    }

    /// Releases the lock and has every step compensated, whatever the row's version is by now.
    pub fn cancel(&self, claim: &Claim, reason: &str) -> Result<Operation, Error> {
        let Claim { resource, token, .. } = claim.clone();
        let reason = Some(Note::try_from(reason.to_owned()).map_err(invalid("the reason"))?);
        Ok(self.call::<endpoint::Cancel>(&Cancel { resource, token, version: None, reason })?.operation)
    }

    fn finish(&self, claim: &Claim, marker: &str, attempt: Attempt) -> Result<Operation, Error> {
        let Claim { resource, token, .. } = claim.clone();
        let marker = Name::new(marker).map_err(invalid("the marker"))?;
        let (version, failed) = match attempt {
            Attempt::Committed(version) => (Some(version), None),
            Attempt::Void => (None, Some(true)),
        };
        let request = FinishStep { resource, token, marker, version, data: None, failed };
        Ok(self.call::<endpoint::FinishStep>(&request)?.operation)
    }
}

fn begin_request(claim: &Claim, step: Step) -> Result<BeginStep, Error> {
    let Claim { resource, token, version } = claim.clone();
    Ok(BeginStep {
        resource,
        token,
        step: u64::from(step.number).try_into().map_err(invalid("the step's number"))?,
        version: Some(version),
        name: Some(Name::new(step.name).map_err(invalid("the step's name"))?),
        data: Some(Data::try_from(step.data).map_err(invalid("the step's data"))?),
        compensate: Some(step.compensate),
        hold_ms: None,
    })
}

fn open_marker(error: &Error) -> Option<&str> {
    match error {
        Error::Refused(problem) if problem.code == Code::StepOpen => {
            problem.facts.operation.as_ref()?.open_marker.as_deref()
        }
        _ => None,
    }
}
