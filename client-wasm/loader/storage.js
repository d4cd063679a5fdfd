// The tab's storage. It may be forbidden or full; the page then works on, with nothing kept across a reload.

/** @type {(key: string, value: unknown) => unknown} A draft's `field` is an element of this page. */
const withoutElements = (key, value) => (key === "field" ? undefined : value);

/**
 * @param {string} key
 * @param {string | unknown[]} value An empty one is removed.
 */
export function store(key, value) {
  try {
    if (value.length) sessionStorage.setItem(key, JSON.stringify(value, withoutElements));
    else sessionStorage.removeItem(key);
  } catch {
    // Nothing is kept.
  }
}

/**
 * Removes every value whose key starts so, and returns them.
 * @param {string} prefix
 * @returns {unknown[]}
 */
export function take(prefix) {
  try {
    const found = Object.entries(sessionStorage).filter(([key]) => key.startsWith(prefix));
    return found.map(([key, json]) => (store(key, ""), JSON.parse(json)));
  } catch {
    return [];
  }
}
