// Starts the page, and shows the screen that the address names.

import { devicesView } from "./devices_view.js";
import { byId, fill } from "./dom.js";
import { jobView } from "./job_view.js";
import { jobsView } from "./jobs_view.js";
import { goLive, live, on } from "./live.js";
import { openOutbox } from "./outbox.js";
import { postView } from "./post_view.js";

let screen = new AbortController();

/** @returns {[view: View, section: string, title: string, argument: string]} */
function route() {
  const [, name, argument = ""] = location.hash.split("/");
  if (name === "new") return [postView, "new", "New job", argument];
  if (name === "devices") return [devicesView, "devices", "Devices", ""];
  if (name === "jobs" && argument) return [jobView, "jobs", `Job ${argument}`, argument];
  return [jobsView, "jobs", "Jobs", ""];
}

function show() {
  screen.abort();
  screen = new AbortController();
  const [view, section, title, argument] = route();
  document.title = `${title} · Skep`;
  for (const link of document.querySelectorAll("[data-section]")) {
    if (link.getAttribute("data-section") === section) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  fill(byId("view"), view(argument, screen.signal));
}

on("link", undefined, () => {
  fill(
    byId("link"),
    live.down && "No link to the grid. Jobs that you post now are sent when it is back.",
  );
});
await openOutbox();
await goLive();
addEventListener("hashchange", () => {
  show();
  // A screen reader starts on the new screen, as it would after a load.
  document.querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
});
show();
