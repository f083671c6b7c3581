// The list of jobs, a page at a time. With none, it is the welcome.

import { listJobs } from "./api.js";
import { jobCard, letterCard } from "./cards.js";
import { coalesced, every, h, update } from "./dom.js";
import { live, on } from "./live.js";
import { outbox } from "./outbox.js";
import { heading, soft } from "./parts.js";
import { capitalised, plural } from "./words.js";

const PAGE = 25;
const STATES = ["running", "queued", "done", "failed", "cancelled"];

/** It outlasts the screen, so that going back finds the list as it was, even with no link. */
const list = { q: "", state: "", offset: 0, total: -1, jobs: /** @type {Job[]} */ ([]) };

function welcome() {
  const slots = (live.devices ?? [])
    .filter((device) => device.online && !device.paused)
    .reduce((sum, device) => sum + device.slots, 0);
  /** @type {(kind: string, title: string, text: string) => HTMLElement} */
  const start = (kind, title, text) =>
    h(
      "li",
      { class: "stack" },
      h("a", { class: "card", href: `#/new/${kind}` }, h("strong", {}, title), soft(text)),
    );
  return [
    h(
      "p",
      {},
      "You are paired. Post a job, and your other devices do the work. You can lock this one meanwhile: the answer will be here when you come back.",
    ),
    h(
      "ul",
      { class: "list tiles" },
      start("factor", "Factor a number", "The quickest way to see it work. Try 2^128+1."),
      start("fft", "Find the frequencies in a recording", "Or in a table of measurements."),
      start("matmul", "Multiply two matrices", "From .npy, CSV or Matrix Market files."),
      live.session.commands && start("run", "Run a command", "Once, or for each of many files."),
    ),
    live.devices &&
      soft(
        slots > 0
          ? `The grid can run ${plural(slots, "task")} at once.`
          : "No device is taking tasks now, so a job will wait for one.",
      ),
  ];
}

/** @type {View} */
export function jobsView(_, signal) {
  let loading = false;
  const load = coalesced(async () => {
    const { q, state, offset } = list;
    try {
      const query = { q, offset: String(offset), limit: String(PAGE), ...(state && { state }) };
      loading = true;
      Object.assign(list, await listJobs(query));
    } catch {
      return; // The link is down, and its return loads the list.
    } finally {
      loading = false;
    }
    if (list.jobs.length === 0 && offset > 0)
      go(Math.max(0, Math.ceil(list.total / PAGE) - 1) * PAGE);
    draw();
  }, 200);

  /** @param {number} offset */
  function go(offset) {
    list.offset = offset;
    load();
  }

  function refilter() {
    Object.assign(list, { q: search.value.trim(), state: states.value });
    go(0);
  }

  const search = h("input", {
    type: "search",
    value: list.q,
    placeholder: "Search",
    "aria-label": "Search jobs",
    input: refilter,
  });
  const states = h(
    "select",
    { "aria-label": "State", change: refilter },
    h("option", { value: "" }, "All"),
    STATES.map((state) =>
      h("option", { value: state, selected: state === list.state }, capitalised(state)),
    ),
  );
  const title = heading("Jobs");
  const filters = h("div", { class: "row search", role: "search" }, search, states);
  const body = h("div", { class: "stack" });

  function pager() {
    /** @type {(label: string, step: number, disabled: boolean) => HTMLElement} */
    const turn = (label, step, disabled) => {
      const click = () => {
        go(Math.max(0, list.offset + step));
        title.focus();
      };
      return h("button", { disabled, "data-key": label, click }, label);
    };
    const last = list.offset + list.jobs.length;
    return h(
      "nav",
      { class: "spread", "aria-label": "Pages" },
      turn("Newer", -PAGE, list.offset === 0),
      soft(`${list.offset + 1} to ${last} of ${list.total.toLocaleString("en")}`),
      turn("Older", PAGE, last >= list.total),
    );
  }

  function draw() {
    const filtered = Boolean(list.q || list.state);
    const isNew = list.total === 0 && !filtered && outbox.size === 0;
    filters.hidden = list.total <= 0 && !filtered && !filters.contains(document.activeElement);
    update(title, isNew ? "Welcome to your grid" : "Jobs");
    if (isNew) return update(body, welcome());
    const jobs = list.jobs.filter((job) => !outbox.has(job.id));
    update(
      body,
      h("ul", { class: "list" }, [...outbox.values()].reverse().map(letterCard), jobs.map(jobCard)),
      list.total === 0 && filtered && soft("No job matches."),
      list.total > PAGE && pager(),
    );
  }

  on("job", signal, (job) => {
    const place = list.jobs.findIndex(({ id }) => id === job.id);
    // A reply that is on its way may be older than this.
    if (place < 0 || list.state || loading) return load();
    list.jobs[place] = job;
    draw();
  });
  for (const type of /** @type {const} */ (["reset", "removed", "posted"])) on(type, signal, load);
  for (const type of /** @type {const} */ (["outbox", "devices", "link"])) on(type, signal, draw);
  every(1000, signal, draw);
  load();
  return h("div", { class: "stack" }, title, filters, body);
}
