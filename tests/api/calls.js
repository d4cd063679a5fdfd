// Every call of the HTTP API, with the role that it needs and a well-formed input for a held lock.

export const ROLES = ["viewer", "editor", "server", "admin"];

const named = ({ resource = "orders/42" }) => ({ resource });
const held = (lock) => ({ ...named(lock), token: lock.token });
const plus = (base, fields) => (lock) => ({ ...base(lock), ...fields });
const nothing = () => ({});
const operation = () => ({ operation: "1" });

export const CALLS = [
  ["keyed", "acquire", "editor", named],
  ["post", "renew", "editor", held],
  ["keyed", "release", "editor", held],
  ["post", "verify", "server", held],
  ["keyed", "saved", "server", plus(held, { version: 2, release: true })],
  ["keyed", "forget", "server", named],
  ["keyed", "force-unlock", "admin", plus(named, { reason: "Stuck" })],
  ["keyed", "end-session", "server", () => ({ sid: "login" })],
  ["keyed", "leave-queue", "editor", named],
  ["keyed", "ask", "editor", named],
  ["keyed", "answer", "editor", plus(held, { hand_over: true })],
  ["keyed", "takeover", "editor", named],
  ["get", "locks", "viewer", nothing],
  ["get", "audit", "admin", named],
  ["get", "stats", "admin", nothing],
  ["keyed", "retry-events", "admin", nothing],
  ["keyed", "operations/start", "server", held],
  ["keyed", "operations/begin-step", "server", plus(held, { step: 1 })],
  ["keyed", "operations/finish-step", "server", plus(held, { marker: "1" })],
  ["keyed", "operations/complete", "server", held],
  ["keyed", "operations/cancel", "server", held],
  ["keyed", "operations/reopen", "server", named],
  ["keyed", "operations/retry", "admin", operation],
  ["keyed", "operations/resolve", "admin", operation],
  ["get", "operations/status", "viewer", named],
  ["get", "operations/log", "server", operation],
  ["get", "operations", "server", () => ({ status: "in_progress" })],
].map(([kind, path, role, input]) => ({ kind, path, role, input }));

/** The HTTP status of each problem code. */
export const STATUS = Object.fromEntries(
  Object.entries({
    400: "invalid_request idempotency_key_missing",
    401: "ticket_missing ticket_invalid ticket_expired session_ended",
    403: "wrong_space out_of_scope forbidden origin_not_allowed",
    404: "not_found",
    405: "method_not_allowed",
    409: `lock_lost not_locked not_asked already_asked operation_in_progress operation_completed no_operation
      step_out_of_turn step_open steps_missing too_many_steps no_webhook`,
    412: "stale_version",
    413: "too_large",
    422: "idempotency_key_reused",
    423: "locked handover_pending",
    429: "too_many_locks too_many_sockets too_many_messages queue_full asked_too_soon",
    500: "not_configured",
  }).flatMap(([status, codes]) => codes.split(/\s+/).map((code) => [code, Number(status)])),
);
