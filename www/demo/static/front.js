// Opens and closes the two sides. Removing a frame is, to the page in it, closing its tab.

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function part(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${selector}`);
}

/**
 * Resolves once the frame's page knows where it stands with its lock, or has none.
 * @param {HTMLIFrameElement} frame
 * @returns {Promise<void>}
 */
function settled(frame) {
  return new Promise((resolve) => {
    frame.addEventListener("load", () => {
      const lock = frame.contentDocument?.querySelector("edit-lock");
      // With no state by now, the widget did not load.
      const check = () => lock?.getAttribute("state") !== "connecting" && resolve();
      lock?.addEventListener("editlock:state", check);
      check();
    });
  });
}

/**
 * @param {Element} side
 * @returns {Promise<void>}
 */
function start(side) {
  const closed = part(side, ".closed", HTMLElement);
  const close = part(side, ".close", HTMLButtonElement);
  const reopen = part(side, ".reopen", HTMLButtonElement);
  const frame = document.importNode(
    part(part(side, "template", HTMLTemplateElement).content, "iframe", HTMLIFrameElement),
  );

  /** @param {boolean} open */
  function show(open) {
    if (open) side.append(frame);
    else frame.remove();
    closed.hidden = open;
    close.disabled = !open;
  }
  close.addEventListener("click", () => {
    frame.dataset.last = frame.contentWindow?.location.pathname;
    show(false);
    reopen.focus();
  });
  reopen.addEventListener("click", () => {
    frame.src = frame.dataset.last?.startsWith("/") ? frame.dataset.last : frame.src;
    show(true);
    close.focus();
  });
  show(true);
  return settled(frame);
}

// One after the other, so that the first side gets the lock.
for (const side of document.querySelectorAll(".side")) await start(side);
