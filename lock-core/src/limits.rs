//! Every limit, default and retention. `docs/guarantees.md` states them for users.

use crate::Millis;

pub const SECOND: Millis = 1_000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

pub const SECRET_MIN_BYTES: usize = 32;
pub const TICKET_BYTES: usize = 8 * 1024;
pub const BODY_BYTES: usize = 1024 * 1024;
pub const FRAME_BYTES: usize = 128 * 1024;
pub const RESOURCE_BYTES: usize = 512;
/// Spaces, user ids, display names, login ids, step names and idempotency keys.
pub const NAME_BYTES: usize = 255;
/// Messages and reasons.
pub const NOTE_CHARS: usize = 500;
pub const DATA_BYTES: usize = 16 * 1024;
pub const DATA_DEPTH: usize = 32;

pub const RESOURCES_PER_CALL: usize = 1_000;
pub const LOCKS_PER_USER: u64 = 10_000;
pub const SOCKETS_PER_USER: usize = 256;
pub const QUEUE_LENGTH: usize = 100;
pub const STEP_ATTEMPTS: u32 = 1_000;
/// Names shown of those who look or wait; the rest are counted.
pub const NAMES_SHOWN: usize = 5;
pub const PAGE_ROWS: usize = 100;
pub const PAGE_ROWS_MAX: usize = 1_000;

pub const FRAMES_PER_WINDOW: u32 = 300;
pub const FRAME_WINDOW_MS: Millis = 10 * SECOND;
/// How long a user waits before asking the same holder again.
pub const ASK_AGAIN_MS: Millis = MINUTE;

pub const TTL_MIN_MS: Millis = SECOND;
pub const TTL_MAX_MS: Millis = DAY;
pub const HEARTBEAT_TTL_MS: Millis = MINUTE;
pub const SESSION_TTL_MS: Millis = HOUR;
pub const HOLD_MS: Millis = 10 * SECOND;
pub const HOLD_MAX_MS: Millis = MINUTE;
/// How long a reloading tab keeps its lock or its place.
pub const RELOAD_GRACE_MS: Millis = 5 * SECOND;
/// How long a silent waiter keeps a place.
pub const PRESENCE_MS: Millis = 15 * SECOND;
/// How long a holder's page has to save before a handover or takeover.
pub const SAVE_CHANCE_MS: Millis = 5 * SECOND;
/// How long a holder's page may ignore a request before the lock is handed over.
pub const HANDOVER_AFTER_MS: Millis = MINUTE;
/// How long an operation whose lock has ended waits for its owner.
pub const RESUME_MS: Millis = 5 * MINUTE;
/// How long a displaced page can still learn who took its lock.
pub const NOTICE_MS: Millis = 15 * MINUTE;

pub const IDEMPOTENCY_MS: Millis = DAY;
/// The audit log, finished operations, ended logins, deletions and failed events.
pub const RETENTION_MS: Millis = 30 * DAY;
