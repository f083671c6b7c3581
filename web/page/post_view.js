// The form for a new job.

import { h } from "./dom.js";
import { Draft, FORMS } from "./forms.js";
import { live } from "./live.js";
import { discard, post } from "./outbox.js";
import { heading, problemLine, soft } from "./parts.js";
import { KIND_NAMES } from "./words.js";

/**
 * By kind. Each outlasts its screen.
 * @type {Record<string, {draft: Draft, replaces?: string}>}
 */
const unfinished = {};

/**
 * Opens a refused job in its form. Posting that replaces it.
 * @param {Letter} letter
 */
export function editLetter(letter) {
  const kind = String(letter.fields.kind);
  unfinished[kind] = { draft: new Draft(structuredClone(letter.draft)), replaces: letter.id };
  location.replace(`#/new/${kind}`);
}

/** @type {View} */
export function postView(asked) {
  const kinds = Object.keys(FORMS).filter((one) => one !== "run" || live.session.commands);
  const kind = kinds.includes(asked) ? asked : kinds[0];
  const form = FORMS[kind];
  const { draft, replaces } = (unfinished[kind] ??= { draft: new Draft() });
  const problem = problemLine();

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (!unfinished[kind]) return; // A double tap.
    const job = form.job(draft);
    if (typeof job === "string") return void (problem.textContent = job);
    delete unfinished[kind];
    if (replaces) discard(replaces);
    const fields = { kind, ...job.fields, ...draft.given("priority", "deadline", "timeout") };
    location.hash = `#/jobs/${post({ ...job, fields, draft: { ...draft } })}`;
  }

  const tab = (/** @type {string} */ one) =>
    h("a", { href: `#/new/${one}`, "aria-current": one === kind && "page" }, KIND_NAMES[one]);
  return h(
    "form",
    { class: "stack", submit },
    heading("New job"),
    h("nav", { class: "tabs", "aria-label": "Kind of job" }, kinds.map(tab)),
    soft(form.purpose),
    form.fields(draft),
    h(
      "details",
      { open: Boolean(replaces) },
      h("summary", {}, "Options"),
      h(
        "div",
        { class: "columns" },
        form.options?.(draft),
        draft.input("priority", "Priority", { placeholder: "0" }),
        draft.input("deadline", "Due in", { placeholder: "such as 2h" }),
        draft.input("timeout", "Give up after", { placeholder: "such as 10m" }),
      ),
    ),
    problem,
    h("button", { class: "primary" }, "Post job"),
  );
}
