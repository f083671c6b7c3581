// Choosing a job's input: a file of this device, a shared file, or part of an earlier job.

import { call, listJobs, messageOf } from "./api.js";
import { coalesced, fill, h } from "./dom.js";
import { live } from "./live.js";
import { ask, button, problemLine, soft } from "./parts.js";
import { KIND_NAMES, age, hasEnded, size } from "./words.js";

const ENTRIES_SHOWN = 200;

/**
 * What each kind's job can give, and whether that needs it to be done.
 * @type {Record<string, [path: string, label: string, needsAnswer?: boolean][]>}
 */
const JOB_FILES = {
  factor: [
    ["answer", "Answer", true],
    ["input", "Input"],
  ],
  fft: [
    ["answer", "Answer", true],
    ["input", "Input"],
  ],
  matmul: [
    ["answer", "Answer", true],
    ["a", "Input A"],
    ["b", "Input B"],
  ],
  run: [
    ["stdout", "Printed output", true],
    ["answer", "Files made", true],
    ["input", "Input files"],
  ],
};

/**
 * What a field can take.
 * @typedef {object} Wants
 * @property {string[]} kinds Of the jobs that have something suitable.
 * @property {boolean} [many] Any number of files and folders, instead of one file.
 */

/**
 * @param {string} name
 * @param {string} detail
 * @param {() => void} click
 */
function choice(name, detail, click) {
  return h(
    "li",
    {},
    h(
      "button",
      { class: "choice", type: "button", click },
      h(
        "span",
        { class: "spread wide" },
        h("span", {}, name),
        h("span", { class: "soft" }, detail),
      ),
    ),
  );
}

/**
 * A search box over a list that `find` makes.
 * @param {(text: string) => Promise<Child[]>} find
 */
function finder(find) {
  const list = h("ul", { class: "list" });
  const problem = problemLine();
  const load = coalesced(async () => {
    try {
      const found = await find(search.value.trim());
      fill(list, found.length > 0 ? found : h("li", { class: "soft" }, "There is nothing here."));
      fill(problem);
    } catch (error) {
      fill(problem, messageOf(error));
    }
  }, 50);
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    input: load,
  });
  load();
  return { search, load, parts: [search, problem, list] };
}

/** @param {Wants} wants */
function pickShared(wants) {
  return ask("Shared folder", (/** @type {(source: Source) => void} */ answer) => {
    /** @type {string[]} */
    let folder = [];
    const place = h("p", { class: "soft", tabindex: -1, autofocus: true }, "In /");
    /** @param {string[]} parts */
    const take = (parts) =>
      answer({ name: `share:${parts.join("/")}`, reference: `share:${parts.join("/")}` });
    /** @param {string[]} parts */
    const open = (parts) => {
      folder = parts;
      view.search.value = "";
      view.load();
      place.focus();
    };
    const view = finder(async (text) => {
      const here = folder;
      /** @type {{entries: {name: string, folder: boolean, size: number}[]}} */
      const { entries } = await call(
        "GET",
        `share?${new URLSearchParams({ path: here.join("/") })}`,
      );
      fill(place, `In /${here.join("/")}`);
      const matches = entries.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
      return [
        here.length > 0 && choice("Up one folder", "", () => open(here.slice(0, -1))),
        wants.many && choice("All of this folder", "", () => take(here)),
        ...matches
          .slice(0, ENTRIES_SHOWN)
          .map((entry) =>
            choice(entry.name, entry.folder ? "folder" : size(entry.size), () =>
              (entry.folder ? open : take)([...here, entry.name]),
            ),
          ),
        matches.length > ENTRIES_SHOWN &&
          h("li", { class: "soft" }, "There are more. Search to find them."),
      ].filter(Boolean);
    });
    return [place, view.parts];
  });
}

/** @param {Wants} wants */
function pickFromJob(wants) {
  return ask("An earlier job", (/** @type {(source: Source) => void} */ answer) => {
    /** @param {Job} job */
    const offer = (job) => {
      const ready = job.kind === "run" ? hasEnded(job) : job.state === "done";
      const files = (wants.kinds.includes(job.kind) ? JOB_FILES[job.kind] : []).filter(
        ([path, , needsAnswer]) =>
          (ready || !needsAnswer) &&
          (wants.many || job.kind !== "run" || path === "stdout") &&
          (wants.many || job.kind !== "factor" || path === "input"),
      );
      const buttons = files.map(([path, label]) =>
        button(label, () =>
          answer({ name: `${label} of ${job.title}`, reference: `job:${job.id}/${path}` }),
        ),
      );
      return (
        files.length > 0 &&
        h(
          "li",
          { class: "card stack tight" },
          h("strong", {}, job.title),
          soft(`${KIND_NAMES[job.kind]} · ${job.id} · ${age(job)}`),
          h("div", { class: "row", role: "group", "aria-label": job.title }, buttons),
        )
      );
    };
    const view = finder(async (q) =>
      (await listJobs({ q, limit: String(ENTRIES_SHOWN) })).jobs.map(offer).filter(Boolean),
    );
    return [
      h("p", { class: "soft", tabindex: -1, autofocus: true }, "Nothing has to be uploaded."),
      view.parts,
    ];
  });
}

/**
 * A field that edits `sources` in place.
 * @param {string} label
 * @param {string} hint
 * @param {Source[]} sources
 * @param {Wants} wants
 */
export function sourceField(label, hint, sources, wants) {
  const chosen = h("ul", { class: "list", "aria-live": "polite" });
  const draw = () =>
    fill(
      chosen,
      sources.map((source, index) => {
        const click = () => {
          sources.splice(index, 1);
          draw();
          input.focus();
        };
        return h(
          "li",
          { class: "card spread chosen" },
          h(
            "span",
            {},
            source.name,
            source.file && h("span", { class: "soft" }, ` ${size(source.file.size)}`),
          ),
          h("button", { type: "button", "aria-label": `Take out ${source.name}`, click }, "×"),
        );
      }),
    );
  /** @param {(Source | undefined)[]} picked */
  const add = (...picked) => {
    for (const source of picked)
      if (source) sources.splice(wants.many ? sources.length : 0, 1, source);
    draw();
  };
  const input = h("input", { type: "file", class: "unseen", multiple: wants.many });
  input.addEventListener("change", () => {
    add(...Array.from(input.files ?? [], (file) => ({ name: file.name, file })));
    input.value = "";
  });
  draw();
  return h(
    "fieldset",
    { class: "field" },
    h("legend", {}, label),
    chosen,
    h(
      "div",
      { class: "ways" },
      h("label", { class: "button" }, wants.many ? "Upload files" : "Upload a file", input),
      live.session.share && button("Shared folder", async () => add(await pickShared(wants))),
      button("Earlier job", async () => add(await pickFromJob(wants))),
    ),
    soft(hint),
  );
}
