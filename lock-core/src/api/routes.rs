//! The table of calls: the router, the role check, the client and the OpenAPI document all read it.

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Acquire, AnswerRequest, Ask, Attend, Audit, AuditQuery, BeginStep, Cancel, Complete, Done, EndSession,
    FinishStep, ForceUnlock, Granted, Held, InLine, Locks, LocksQuery, LogQuery, Nothing, OneResource,
    OperationAnswer, OperationLog, Operations, OperationsQuery, Renewed, Reopen, ReportSave, Requeued,
    ResourceStatus, SessionEnded, Start, Stats, StepBegun, TakeOver, Verified, Verify, answers,
};

answers! {
    /// What a ticket allows. Each role includes those before it.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum Role {
        Viewer,
        Editor,
        Server,
        Admin,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The request is the query string.
    Get,
    /// A POST that is safe to repeat as it is.
    Post,
    /// A POST that needs an `Idempotency-Key`.
    Keyed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub method: Method,
    /// Below `/v1/spaces/{space}/`.
    pub path: &'static str,
    pub role: Role,
    pub summary: &'static str,
}

/// One call of the API, as a type.
pub trait Endpoint {
    const ROUTE: Route;
    type Request: Serialize + DeserializeOwned;
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! routes {
    ($($name:ident: $method:ident $path:literal, $role:ident, $request:ident => $answer:ident, $summary:literal;)*) => {
        /// An [`Endpoint`] for each call.
        pub mod endpoint {
            use super::{Endpoint, Method, Role, Route};
            $(
                #[doc = $summary]
                pub struct $name;

                impl Endpoint for $name {
                    const ROUTE: Route =
                        Route { method: Method::$method, path: $path, role: Role::$role, summary: $summary };
                    type Request = super::$request;
                    type Answer = super::$answer;
                }
            )*
        }

        pub const ROUTES: &[Route] = &[$(endpoint::$name::ROUTE,)*];

        /// A parsed request.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        pub enum Call {
            $($name($request),)*
        }

        impl Call {
            pub fn route(&self) -> Route {
                match self {
                    $(Self::$name(_) => endpoint::$name::ROUTE,)*
                }
            }

            /// Parses the body, or the query string, of the call at `path`.
            #[cfg(feature = "rules")]
            pub fn parse(path: &str, input: &[u8]) -> super::Outcome<Self> {
                match path {
                    $($path => crate::decode::request(Method::$method, input).map(Self::$name),)*
                    _ => Err(super::Code::NotFound.because(format!("There is no call named {path:?}."))),
                }
            }
        }

        #[cfg(feature = "schema")]
        pub(crate) fn describe(document: &mut crate::openapi::Document) {
            $(document.add::<$request, $answer>(endpoint::$name::ROUTE);)*
        }
    };
}

routes! {
    Acquire: Keyed "acquire", Editor, Acquire => Granted, "Take a lock, or wait in line for it";
    Renew: Post "renew", Editor, Held => Renewed, "Start a lock's lease again";
    Release: Keyed "release", Editor, Held => Done, "Give a lock up";
    Verify: Post "verify", Server, Verify => Verified, "Check a save before writing it";
    Saved: Keyed "saved", Server, ReportSave => Done, "Report a row's new version";
    Forget: Keyed "forget", Server, OneResource => Done, "Report a deleted or restored row";
    ForceUnlock: Keyed "force-unlock", Admin, ForceUnlock => Done, "Break a lock, and undo its operation";
    EndSession: Keyed "end-session", Server, EndSession => SessionEnded, "Free a login's locks and refuse its tickets";
    LeaveQueue: Keyed "leave-queue", Editor, OneResource => Done, "Leave the line and withdraw any request";
    Ask: Keyed "ask", Editor, Ask => InLine, "Ask the holder to hand over";
    Answer: Keyed "answer", Editor, AnswerRequest => Done, "Hand over, or decline";
    TakeOver: Keyed "takeover", Editor, TakeOver => Granted, "Take a lock without consent; repeat while `handover_pending`";
    Locks: Get "locks", Viewer, LocksQuery => Locks, "List locks and their lines";
    Audit: Get "audit", Admin, AuditQuery => Audit, "Read the audit log";
    Stats: Get "stats", Admin, Nothing => Stats, "Read counts for monitoring";
    RetryEvents: Keyed "retry-events", Admin, Nothing => Requeued, "Send failed events again";
    Start: Keyed "operations/start", Server, Start => OperationAnswer, "Start an operation under a lock";
    BeginStep: Keyed "operations/begin-step", Server, BeginStep => StepBegun, "Log a step as begun";
    FinishStep: Keyed "operations/finish-step", Server, FinishStep => OperationAnswer, "Log a step as done or failed";
    Complete: Keyed "operations/complete", Server, Complete => OperationAnswer, "Complete an operation and release its lock";
    Cancel: Keyed "operations/cancel", Server, Cancel => OperationAnswer, "Undo an operation and release its lock";
    Reopen: Keyed "operations/reopen", Server, Reopen => Done, "Allow a new operation on a completed resource";
    Retry: Keyed "operations/retry", Admin, Attend => OperationAnswer, "Send the failed compensation again";
    Resolve: Keyed "operations/resolve", Admin, Attend => OperationAnswer, "Declare an operation undone by hand";
    Status: Get "operations/status", Viewer, OneResource => ResourceStatus, "Read a resource's status and latest operation";
    Log: Get "operations/log", Server, LogQuery => OperationLog, "Read an operation's steps and deliveries";
    Operations: Get "operations", Server, OperationsQuery => Operations, "List operations in one status";
}
