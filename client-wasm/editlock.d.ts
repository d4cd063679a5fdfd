// editlock's widget. Importing it defines <edit-lock> and <edit-lock-badge>; on a server it does nothing.

export type State =
  "connecting" | "held" | "expiring" | "lapsed" | "blocked" | "watching" | "stale" | "lost" | "error";

/** A row version: a whole number from 0 to 2^63. */
export type Version = string | number | bigint;

/** Replacements for the messages in `languages/en.json`, by key. */
export type Messages = Record<string, string | undefined>;

export interface User {
  id: string;
  name: string;
}

export interface Problem {
  /** One of the API's codes, or `misconfigured`, `unreachable`, `sign-in`, `no-ticket`, `outdated` or `not-loaded`. */
  code: string;
  detail: string;
}

/** An unfinished multi-step operation. */
export interface Operation {
  status: "in_progress" | "compensating" | "needs_attention";
  step: number;
  steps?: number;
}

/** Who takes, or took, the lock from this page. */
export interface Displacement {
  cause: "handed-over" | "unanswered" | "taken-over" | "moved" | "forced" | "released" | "logged-out";
  by: User;
  reason: string;
}

export interface Status {
  state: State;
  /** Whether the user may type. */
  editable: boolean;
  /** Only in `held` and `expiring`. */
  token: string | null;
  expiresInMs: number | null;
  /** Follows the page's own saves. */
  version: string | null;
  /** Whoever else holds the lock. */
  holder: User | null;
  /** The holder is this page's user, in another tab or on another device. */
  own: boolean;
  /** This page's place in line, from 1. */
  place: number | null;
  /** The length of the line. */
  waiting: number;
  /** For the holder: who else has the record open. Only the first few are named. */
  looking: { names: string[]; count: number } | null;
  /** For the holder: a request for the lock. */
  asked: { by: User; message: string } | null;
  /** What became of this page's own request. */
  request: "none" | "pending" | "declined" | "saving";
  displaced: Displacement | null;
  /** Who saved the newest version. */
  savedBy: User | null;
  operation: Operation | null;
  error: Problem | null;
}

/** A record in a list. */
export interface RecordStatus {
  state: "connecting" | "free" | "locked" | "error";
  holder: User | null;
  waiting: number;
  operation: Operation | null;
  error: Problem | null;
  /** The key of the message that a badge shows, or empty. */
  message: string;
}

export interface WatchOptions {
  /** The space's URL, such as `https://locks.example.com/v1/spaces/acme`. */
  endpoint: string;
  resource: string;
  /** Answers `GET` with `{"ticket": "…"}`. */
  ticketUrl?: string | null;
  ticket?: string | null;
  /** Returns nothing if the user must sign in. A list passes no `resource`. */
  getTicket?: ((resource?: string) => string | null | undefined | Promise<string | null | undefined>) | null;
}

export interface Options extends WatchOptions {
  /** The row version that the form was made from. */
  version?: Version | null;
  /** The lease in seconds: 60, or 3600 under the `session` policy. */
  ttl?: number | string | null;
  /** Seconds without activity after which heartbeats stop: 900. */
  idle?: number | string | null;
  policy?: "heartbeat" | "session" | null;
  /** Only watch, until `acquire()`. */
  manual?: boolean;
  /** Seconds of silence after which a request gets the lock, or `"never"`: 60. */
  handoverAfter?: number | string | null;
  /** With `allow`, saves go ahead with an empty token while the service cannot be reached. */
  onUnavailable?: "refuse" | "allow" | null;
}

/** Saves the record, and returns its new version. */
export type Saver<T extends Version | void = Version | void> = (lock: {
  token: string;
  version: string | null;
}) => T | Promise<T>;

export interface Handover extends Displacement {
  /** Holds the lock until `work` settles, for 5 seconds at most. Call it before the listener returns. */
  waitUntil(work: unknown): void;
}

export interface EditLockEventMap {
  "editlock:state": CustomEvent<Status>;
  "editlock:change": CustomEvent<Status>;
  "editlock:handover": CustomEvent<Handover>;
}

/** What the class and the element share. A refusal rejects with an `Error` that has a `code`, but not in `acquire` or `release`. */
export interface Lockable {
  readonly status: Status;
  readonly state: State;
  readonly token: string | null;
  readonly holder: User | null;
  get version(): string | null;
  /** Set it after loading newer data. */
  set version(version: Version | null);
  /** Takes the lock, now or as soon as it is free. Resolves to whether it is held now. */
  acquire(): Promise<boolean>;
  /** Waits for saves, gives up the lock and any place in line, and goes on watching. */
  release(): Promise<void>;
  /** Waits for the lock and for earlier saves. Rejects, with the state as `code`, if the lock cannot be had. */
  save<T extends Version | void>(saver: Saver<T>): Promise<T>;
  /** Reports typing in an editor that is no form control. */
  activity(): void;
  wait(): Promise<void>;
  stopWaiting(): Promise<void>;
  ask(message?: string): Promise<void>;
  takeOver(reason?: string): Promise<void>;
  handOver(): Promise<void>;
  decline(): Promise<void>;
}

export interface EditLock extends Lockable {}

/** One record's lock, with no UI. It starts at once. */
export class EditLock extends EventTarget {
  constructor(options: Options);
  /** Reports a record's lock until the returned function is called. Watches share a connection where they can share a ticket. */
  static watch(options: WatchOptions, watcher: (status: RecordStatus) => void): () => void;
  /** Waits for saves, frees the lock, and leaves nothing running. */
  close(): Promise<void>;
  addEventListener<K extends keyof EditLockEventMap>(
    type: K,
    listener: (event: EditLockEventMap[K]) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(...args: Parameters<EventTarget["addEventListener"]>): void;
  removeEventListener<K extends keyof EditLockEventMap>(
    type: K,
    listener: (event: EditLockEventMap[K]) => void,
    options?: boolean | EventListenerOptions,
  ): void;
  removeEventListener(...args: Parameters<EventTarget["removeEventListener"]>): void;
}

export interface EditLockElement extends HTMLElement, Lockable, Omit<Options, "version"> {
  messages?: Messages;
}

export interface EditLockBadgeElement extends HTMLElement, WatchOptions {
  readonly status: RecordStatus;
  readonly state: RecordStatus["state"];
  readonly holder: User | null;
  messages?: Messages;
}

/** Replaces messages for the whole page, in every language. Call it before the elements show them. */
export function setMessages(messages: Messages): void;

declare global {
  interface HTMLElementTagNameMap {
    "edit-lock": EditLockElement;
    "edit-lock-badge": EditLockBadgeElement;
  }
  interface GlobalEventHandlersEventMap extends EditLockEventMap {}
}
