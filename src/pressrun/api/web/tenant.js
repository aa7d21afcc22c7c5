// Shows whose key is in use. The server decides what a tenant may see; the page only offers no more than that.

import { setText } from "./controls.js";

// Null for an operator, and undefined until the server has answered.
let tenant;

export function learnTenant(name) {
  // Nothing that was read with one tenant's key may stay on show under another's.
  if (tenant !== undefined && tenant !== name) location.reload();
  tenant = name;
  setText(document.querySelector("#tenant"), name ? `Tenant: ${name}` : "");
  document.querySelector("#to-schedules").hidden = Boolean(name);
}
