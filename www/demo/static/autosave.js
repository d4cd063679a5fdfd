// Saves the notes by `fetch`: after a pause in typing, on leaving the field, and before a handover.

/**
 * @typedef {(claim: {token: string, version: string}) => Promise<string>} Write
 * @typedef {HTMLElement & {save(write: Write): Promise<unknown>}} LockElement
 * @typedef {CustomEvent<{waitUntil(saving: Promise<unknown>): void}>} Handover
 */

const PAUSE_MS = 800;
const KEEPALIVE_BYTES = 32_000;

const lock = /** @type {LockElement} */ (document.querySelector("edit-lock"));
const form = /** @type {HTMLFormElement} */ (document.querySelector("#autosave"));
const field = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
const progress = /** @type {HTMLElement} */ (document.querySelector("#progress"));

let saved = field.defaultValue;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** A save that the backend refused, in words for the user. */
class Refusal extends Error {}

/**
 * @param {"unsaved" | "saved" | "failed"} state
 * @param {string} [cause]
 */
function show(state, cause) {
  progress.textContent = cause ?? progress.dataset[state] ?? "";
  progress.classList.toggle("bad", state === "failed");
}

/** @type {Write} */
async function write({ token, version }) {
  const notes = field.value;
  if (notes === saved) return version;
  const body = new URLSearchParams({ notes, editlock_token: token, editlock_version: version });
  // `keepalive` lets a save outlive the page, but is refused for long bodies.
  const keepalive = String(body).length < KEEPALIVE_BYTES;
  const response = await fetch(form.action, { method: "POST", body, keepalive });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.message);
  saved = notes;
  return answer.version;
}

async function save() {
  clearTimeout(timer);
  try {
    await lock.save(write);
    show(field.value === saved ? "saved" : "unsaved");
  } catch (error) {
    show("failed", error instanceof Refusal ? error.message : undefined);
  }
}

field.addEventListener("input", () => {
  show("unsaved");
  clearTimeout(timer);
  timer = setTimeout(save, PAUSE_MS);
});
field.addEventListener("change", save);
lock.addEventListener("editlock:handover", (event) =>
  /** @type {Handover} */ (event).detail.waitUntil(save()),
);
