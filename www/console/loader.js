import init, { start } from "editlock-console-wasm";

/**
 * Takes a ticket out of the address and the tab's history, without waiting for the wasm.
 * @returns {string | undefined}
 */
function takeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket === null) return undefined;
  history.replaceState(null, "", location.pathname);
  return ticket;
}

let ticket = takeTicket();
let started = false;
addEventListener("hashchange", () => {
  const given = takeTicket();
  if (given === undefined) return;
  if (started) start(given);
  else ticket = given;
});

try {
  await init({ module_or_path: document.querySelector("link[as=fetch]")?.getAttribute("href") ?? "" });
  started = true;
  start(ticket);
} catch (cause) {
  document
    .querySelector("#loading")
    ?.replaceChildren(`The console could not start. Reload the page. (${cause})`);
}
