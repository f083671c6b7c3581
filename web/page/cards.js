// A job in brief, before and after the server has it.

import { h } from "./dom.js";
import { live } from "./live.js";
import { badge, soft } from "./parts.js";
import { KIND_NAMES, age, hasEnded, progressText, size } from "./words.js";

/** @param {Job} job */
export function jobBar(job) {
  if (hasEnded(job)) return null;
  const { total, done, failed } = job.tasks;
  const value = job.searching ? undefined : done + failed;
  return h("progress", { max: Math.max(total, 1), value, "aria-label": "Tasks done" });
}

/** @param {Job} job */
export function jobByline(job) {
  return soft(`${KIND_NAMES[job.kind] ?? job.kind} · ${job.id} · ${age(job)}`);
}

/** @param {import("./outbox.js").Entry} entry */
export function letterBadge({ letter, sending }) {
  if (letter.refusal) return h("span", { class: "badge failed" }, "refused");
  return sending ? h("span", { class: "badge running" }, "sending") : badge("not sent yet");
}

/** @param {import("./outbox.js").Entry} entry */
export function letterProgress({ letter, sending, sent, bytes, stored }) {
  if (letter.refusal) return h("p", { class: "notice bad", role: "alert" }, letter.refusal);
  const amount = `${size(sent)} of ${size(bytes)}`;
  let text = sent < bytes ? `Uploading: ${amount}` : "The server is reading it";
  if (!sending) {
    text = live.down ? "It will be sent when the link is back." : "It will be sent in a moment.";
    if (sent > 0) text += ` ${amount} is on its way already.`;
    if (!stored) text += " Keep this page open until then.";
  }
  return [
    bytes > 0 && h("progress", { max: bytes, value: sent, "aria-label": "Uploaded" }),
    soft(text),
  ];
}

/**
 * @param {string} id
 * @param {string} title
 * @param {HTMLElement} state
 * @param {...Child} rest
 */
function card(id, title, state, ...rest) {
  return h(
    "li",
    { "data-key": id },
    h(
      "a",
      { class: "card stack tight", href: `#/jobs/${encodeURIComponent(id)}` },
      h("div", { class: "spread" }, h("strong", {}, title), state),
      rest,
    ),
  );
}

/** @param {Job} job */
export function jobCard(job) {
  const line = job.waiting_for ? `Waiting for ${job.waiting_for}` : progressText(job);
  return card(job.id, job.title, badge(job.state), jobByline(job), jobBar(job), soft(line));
}

/** @param {import("./outbox.js").Entry} entry */
export function letterCard(entry) {
  return card(entry.letter.id, entry.letter.title, letterBadge(entry), letterProgress(entry));
}
