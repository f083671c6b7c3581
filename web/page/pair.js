// The pairing screen. It is served without a credential, so it imports little.

import { KEY } from "./key.js";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

function guessName() {
  const agent = navigator.userAgent;
  if (/iPhone/.test(agent)) return "iphone";
  if (/iPad/.test(agent)) return "ipad";
  return /Mobile|Android/.test(agent) ? "phone" : "browser";
}

/** It outlasts a reload, so that the server answers a second try whose first reply was lost. */
function nonce() {
  const made =
    sessionStorage.getItem("nonce") ?? crypto.getRandomValues(new Uint32Array(6)).join("-");
  sessionStorage.setItem("nonce", made);
  return made;
}

/** @returns {Promise<string>} Why it failed, or nothing. */
async function pair() {
  try {
    const reply = await fetch("/api/v1/pair", {
      method: "POST",
      headers: { "Skep-Key": KEY },
      body: JSON.stringify({
        secret: location.hash.slice(1),
        nonce: nonce(),
        name: byId("name").value.trim(),
      }),
    });
    return reply.ok ? "" : `That did not work: ${(await reply.json()).error.message}.`;
  } catch {
    return "The server did not answer. Check that you are on its network, and try again.";
  }
}

function show() {
  const invited = location.pathname === "/pair" && location.hash.length > 1;
  byId("invited").hidden = !invited;
  byId("uninvited").hidden = invited;
  byId("problem").textContent = "";
}

byId("name").value = guessName();
byId("invited").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("pair").disabled = true;
  const problem = await pair();
  byId("pair").disabled = false;
  byId("problem").textContent = problem;
  if (!problem) location.replace("/");
});
addEventListener("hashchange", show);
show();
