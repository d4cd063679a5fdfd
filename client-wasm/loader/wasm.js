// Starts the download at import. On a server there is nothing to load.
import { instantiate } from "editlock:glue";

export const inBrowser = typeof customElements === "object" && typeof document === "object";

export const ready = inBrowser ? instantiate() : new Promise(() => {});
// Each editor and list reports a failure itself.
ready.catch(() => {});
