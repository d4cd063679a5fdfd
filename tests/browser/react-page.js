// The React application of scripting.test.js.

import { createElement as h, StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const container = document.getElementById("root");
const { component, script, endpoint } = container.dataset;
const { EditLock } = await import(script);
const options = { endpoint, resource: "orders/42", version: 1, ttl: 600, ticketUrl: "/lock-ticket" };

function WithElement() {
  const [note, setNote] = useState(null);
  window.showFields = () => setNote("");
  const field = h("textarea", {
    name: "note",
    value: note,
    onChange: (event) => setNote(event.target.value),
  });
  return h(
    "edit-lock",
    options,
    h("form", null, note !== null && field, h("button", { id: "save" }, "Save")),
  );
}

function WithClass() {
  const [state, setState] = useState("connecting");
  useEffect(() => {
    window.effects = (window.effects ?? 0) + 1;
    const lock = new EditLock(options);
    lock.addEventListener("editlock:state", ({ detail }) => {
      window.states.push(detail.state);
      setState(detail.state);
    });
    return () => void lock.close();
  }, []);
  return h("output", null, state);
}

const root = createRoot(container);
root.render(h(StrictMode, null, h({ WithElement, WithClass }[component])));
window.unmount = () => root.unmount();
