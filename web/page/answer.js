// A job's answer, and a command's logs, kept up to date while it runs.

import { call, failedWith, fileUrl, jobPath, messageOf } from "./api.js";
import { coalesced, every, fill, h, update } from "./dom.js";
import { heatMap } from "./heat_map.js";
import { on } from "./live.js";
import { badge, problemLine, section, soft } from "./parts.js";
import { spectra } from "./spectrum.js";
import { hasEnded, plural, size } from "./words.js";

/** @param {FactorLine} line */
function product({ primes, composites }) {
  /** @type {Map<string, number>} */
  const powers = new Map();
  for (const prime of primes) powers.set(prime, (powers.get(prime) ?? 0) + 1);
  const factors = [
    ...[...powers].map(([prime, power]) => [
      prime,
      power > 1 && [h("span", { class: "unseen" }, "^"), h("sup", {}, String(power))],
    ]),
    ...composites.map((rest) => [`[${rest}]`]),
  ];
  if (factors.length === 0) return "has no prime factors";
  if (primes.length === 1 && composites.length === 0) return "is prime";
  return factors.map((factor, index) => [index === 0 ? "= " : " × ", factor]);
}

/** @param {FactorPreview} preview */
function factors({ count, lines }) {
  const item = (/** @type {FactorLine} */ line) =>
    h("li", { class: "mono" }, h("p", {}, line.number), h("strong", {}, product(line)));
  return (
    lines.length > 0 &&
    section(
      "Factors",
      h("ul", { class: "list factors" }, lines.map(item)),
      lines.some((line) => line.composites.length > 0) &&
        soft("A number in brackets is not yet split."),
      lines.length < count && soft(`The first ${lines.length} of ${plural(count, "number")}.`),
    )
  );
}

/**
 * @param {CommandPreview} preview
 * @param {string} id
 */
function items({ count, items: shown }, id) {
  const file = (/** @type {Item["files"][0]} */ { name, path, size: bytes }) =>
    h("p", {}, h("a", { href: fileUrl(id, path), download: true }, name), ` (${size(bytes)})`);
  const item = (/** @type {Item} */ one) =>
    h(
      "li",
      { class: "stack tight", "data-key": one.number },
      h(
        "div",
        { class: "spread" },
        h("h3", {}, one.label || "The command"),
        badge(one.failure ? "failed" : "done"),
      ),
      soft(one.failure ? `On ${one.device}: ${one.failure}` : `On ${one.device}`),
      one.stdout && h("pre", {}, one.stdout),
      one.stderr && h("pre", { class: "danger" }, one.stderr),
      one.files.map(file),
      one.file_count > one.files.length && soft(`${plural(one.file_count, "file")} in all.`),
    );
  return (
    shown.length > 0 &&
    section(
      "Results",
      h("ul", { class: "list factors" }, shown.map(item)),
      shown.length < count &&
        soft(`${shown.length} of ${plural(count, "item")}, with failures first.`),
    )
  );
}

/** @param {AbortSignal} signal */
export function answerView(signal) {
  /** @type {Job | undefined} */
  let job;
  /** What the job was like when the preview was fetched. */
  let shown = "";
  let logged = "";
  const preview = h("div", { class: "stack" });
  const text = h("pre", {
    class: "log",
    tabindex: 0,
    role: "log",
    "aria-label": "Logs",
    "aria-live": "off",
  });
  const logs = h(
    "details",
    { class: "card", hidden: true, toggle: () => loadLogs() },
    h("summary", {}, "Logs"),
    text,
  );
  /** @param {Job} one */
  const stateOf = (one) => JSON.stringify([one.state, one.retries, one.tasks, one.took_seconds]);

  const loadPreview = coalesced(async () => {
    if (!job || signal.aborted || shown === stateOf(job)) return;
    const { id, kind, state } = job;
    const asked = stateOf(job);
    const isArray = kind === "fft" || kind === "matmul";
    if (isArray && state !== "done") return;
    try {
      const data = (await call("GET", jobPath(id, "/preview"), { signal })).preview;
      shown = asked;
      if (!data) fill(preview);
      else if (isArray)
        fill(preview, kind === "fft" ? spectra(data, signal) : heatMap(data, signal));
      else update(preview, kind === "factor" ? factors(data) : items(data, id));
    } catch (error) {
      if (!failedWith(error, "unavailable", "not_found"))
        fill(preview, problemLine(messageOf(error)));
    }
  }, 1000);

  const loadLogs = coalesced(async () => {
    if (!job || !logs.open || signal.aborted || (hasEnded(job) && logged === stateOf(job))) return;
    const asked = stateOf(job);
    const tail = await call("GET", jobPath(job.id, "/logs"), { signal }).catch(() => undefined);
    if (!tail) return;
    logged = asked;
    const atEnd = text.scrollTop + text.clientHeight >= text.scrollHeight - 8;
    update(text, (tail.complete ? "" : "…") + (tail.text || "Nothing has been written."));
    if (atEnd) text.scrollTop = text.scrollHeight;
  }, 500);

  on("reset", signal, loadPreview);
  every(1500, signal, loadLogs);
  return {
    element: h("div", { class: "stack" }, preview, logs),
    clear() {
      job = undefined;
      shown = logged = "";
      fill(preview);
    },
    /** @param {Job} next */
    follow(next) {
      if (!job) logs.open = next.kind === "run" && !hasEnded(next);
      job = next;
      logs.hidden = job.kind !== "run";
      loadPreview();
    },
  };
}
