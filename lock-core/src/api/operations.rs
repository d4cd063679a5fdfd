//! Multi-step operations.

use super::{
    Data, Delivery, HoldMs, Name, Note, PageSize, Resource, StepNumber, Timestamp, Ttl, answers, requests,
};
use crate::{Fence, Millis, Status, Token, User, Version};

requests! {
    pub struct Start {
        pub resource: Resource,
        pub token: Token,
        pub version: Option<Version>,
        pub name: Option<Name>,
        /// How many steps there are. `complete` then refuses until the last is done.
        pub steps: Option<StepNumber>,
        /// How long the operation waits for its owner once the lock has ended. 5 min by default.
        pub resume_ms: Option<Ttl>,
    }

    /// Call it before the application's own transaction. It verifies as `verify` does.
    pub struct BeginStep {
        pub resource: Resource,
        pub token: Token,
        /// The operation's next step, or an earlier one to do again.
        pub step: StepNumber,
        pub version: Option<Version>,
        pub name: Option<Name>,
        pub data: Option<Data>,
        /// Whether to send a compensation for this attempt if the operation is undone.
        pub compensate: Option<bool>,
        pub hold_ms: Option<HoldMs>,
    }

    /// Call it after the application's transaction has committed, or has failed for certain.
    pub struct FinishStep {
        pub resource: Resource,
        pub token: Token,
        /// From the answer to `begin-step`.
        pub marker: Name,
        /// The row's version after the commit, reported as by `saved`.
        pub version: Option<Version>,
        pub data: Option<Data>,
        /// The step changed nothing, and is still to do.
        pub failed: Option<bool>,
    }

    pub struct Complete {
        pub resource: Resource,
        pub token: Token,
        pub version: Option<Version>,
    }

    pub struct Cancel {
        pub resource: Resource,
        pub token: Token,
        pub version: Option<Version>,
        pub reason: Option<Note>,
    }

    pub struct Reopen {
        pub resource: Resource,
        pub version: Option<Version>,
        pub reason: Option<Note>,
    }

    /// An administrator's word on an operation that `needs_attention`.
    pub struct Attend {
        pub operation: Name,
        pub reason: Option<Note>,
    }

    pub struct OperationsQuery {
        pub status: Status,
        pub cursor: Option<String>,
        pub limit: Option<PageSize>,
    }

    pub struct LogQuery {
        pub operation: Name,
        pub cursor: Option<String>,
        pub limit: Option<PageSize>,
    }
}

answers! {
    pub struct Operation {
        pub id: String,
        pub resource: Resource,
        pub name: Option<Name>,
        pub owner: User,
        pub status: Status,
        /// The step that is begun or comes next; `steps` + 1 once all are done.
        pub step: u32,
        pub steps: Option<u32>,
        /// The marker of a step that is begun and not finished.
        pub open_marker: Option<String>,
        pub started_at: Timestamp,
        pub updated_at: Timestamp,
        /// Why it is being undone, or needs attention.
        pub reason: Option<String>,
    }

    pub struct OperationAnswer {
        pub operation: Operation,
        /// What is left of the lock's lease; 0 when the call ended the lock or needs none.
        pub expires_in_ms: Millis,
    }

    pub struct StepBegun {
        pub operation: Operation,
        pub expires_in_ms: Millis,
        pub fence: Fence,
        /// Names this attempt at this step of this operation, and no other. Insert it under a
        /// unique key in the step's transaction.
        pub marker: String,
    }

    pub struct ResourceStatus {
        pub status: Status,
        /// The resource's latest operation, while its log is kept.
        pub operation: Option<Operation>,
        /// The newest version that was reported.
        pub version: Option<Version>,
    }

    pub struct Operations {
        /// Newest first.
        pub operations: Vec<Operation>,
        pub cursor: Option<String>,
    }

    /// One attempt at a step.
    pub struct Step {
        pub marker: String,
        pub step: u32,
        pub name: Option<Name>,
        pub state: StepState,
        pub compensate: bool,
        pub begun_at: Timestamp,
        /// What `begin-step` logged.
        pub data: Option<Data>,
        pub finished_at: Option<Timestamp>,
        /// What `finish-step` logged.
        pub result: Option<Data>,
        /// The delivery of its compensation, once that is under way.
        pub delivery: Option<Delivery>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum StepState {
        Begun,
        Done,
        Failed,
        Compensated,
    }

    pub struct OperationLog {
        pub operation: Operation,
        /// Oldest first.
        pub steps: Vec<Step>,
        pub cursor: Option<String>,
    }
}
