// One job: its progress, who is working on it, its answer, and what can be done with it.

import { answerView } from "./answer.js";
import { call, failedWith, fileUrl, jobPath, messageOf, stamped } from "./api.js";
import { jobBar, jobByline, letterBadge, letterProgress } from "./cards.js";
import { announce, coalesced, every, h, update } from "./dom.js";
import { live, on } from "./live.js";
import { discard, outbox, resend } from "./outbox.js";
import { ask, badge, button, heading, problemLine, section, soft, table } from "./parts.js";
import { editLetter } from "./post_view.js";
import { capitalised, hasEnded, progressText } from "./words.js";

/** @param {Job} job */
function workers(job) {
  const done = new Map(job.devices.map(({ name, tasks }) => [name, tasks]));
  const now = new Map();
  for (const { name, running } of hasEnded(job) ? [] : (live.devices ?? []))
    if (Object.hasOwn(running, job.id)) now.set(name, running[job.id]);
  const names = [...new Set([...done.keys(), ...now.keys()])];
  if (names.length === 0 && job.excluded.length === 0) return null;
  const columns = hasEnded(job) ? [done] : [now, done];
  return section(
    hasEnded(job) ? "Who did the work" : "Who is working",
    names.length > 0 &&
      table(
        hasEnded(job) ? ["Device", "Tasks done"] : ["Device", "Running now", "Tasks done"],
        names.map((name) => [
          name,
          ...columns.map((counts) => (counts.get(name) ?? 0).toLocaleString("en")),
        ]),
      ),
    job.excluded.map(({ name, reason }) => soft(`${name} is left out: ${reason}`)),
    job.split && soft(`Split: ${job.split}`),
  );
}

/** @param {JobDetail} job */
function downloads(job) {
  const link = (/** @type {string} */ name) =>
    h("a", { class: "button", href: fileUrl(job.id, name), download: true }, name);
  return job.files.length > 0 && section("Files", h("div", { class: "row" }, job.files.map(link)));
}

/** @param {import("./outbox.js").Entry} entry */
function letterActions(entry) {
  const { letter } = entry;
  const drop = async () => {
    await discard(letter.id);
    location.replace("#/");
  };
  return [
    letter.refusal && [
      button("Change it", () => editLetter(letter), "primary"),
      button("Send again", () => resend(outbox.get(letter.id) ?? entry)),
    ],
    !letter.offered && button("Discard", drop, "danger"),
  ];
}

/** @type {View} */
export function jobView(id, signal) {
  /** @type {JobDetail | undefined} */
  let job;
  let missing = false;
  const title = heading("Job");
  const summary = h("div", { class: "stack tight" });
  const actions = h("div", { class: "row" });
  const problem = problemLine();
  const working = h("div", { class: "stack" });
  const answer = answerView(signal);
  const rest = h("div", { class: "stack" });

  /** @param {JobDetail} next */
  function take(next) {
    if (job && job.state !== next.state) announce(`The job is ${next.state}.`);
    job = next;
    missing = false;
    answer.follow(job);
    draw();
  }

  const load = coalesced(async () => {
    if (outbox.has(id) || signal.aborted) return;
    try {
      take(stamped(await call("GET", jobPath(id), { signal })));
    } catch (error) {
      missing = failedWith(error, "not_found");
      if (missing) job = undefined;
      else if (!failedWith(error, "unavailable")) problem.textContent = messageOf(error);
      draw();
    }
  }, 100);

  /** @param {() => Promise<void>} action */
  const attempt = (action) => () => {
    problem.textContent = "";
    action().catch((error) => (problem.textContent = messageOf(error)));
  };
  /** @param {string} verb */
  const change = (verb) =>
    attempt(async () => {
      take(stamped(await call("POST", jobPath(id, `/${verb}`))));
      title.focus();
    });
  const remove = attempt(async () => {
    const sure = await ask("Remove this job?", (reply) => [
      h("p", {}, "Its inputs and its answer go with it, on every device."),
      button("Remove for good", () => reply(true), "danger"),
    ]);
    if (!sure) return;
    await call("DELETE", jobPath(id));
    location.replace("#/");
  });

  function draw() {
    const entry = outbox.get(id);
    working.hidden = answer.element.hidden = rest.hidden = !job;
    if (entry) {
      update(title, entry.letter.title);
      update(summary, h("p", {}, letterBadge(entry)), letterProgress(entry));
      return update(actions, letterActions(entry));
    }
    if (!job) {
      if (missing) update(title, "No such job");
      update(
        summary,
        soft(missing ? `There is no job ${id}. It may have been removed.` : "Loading…"),
      );
      return update(actions);
    }
    update(title, job.title);
    update(
      summary,
      h("div", { class: "row" }, badge(job.state), jobByline(job)),
      jobBar(job),
      h("p", {}, progressText(job)),
      job.waiting_for && h("p", { class: "notice" }, `Waiting for ${job.waiting_for}`),
      job.reason &&
        h(
          "p",
          { class: job.state === "failed" ? "notice bad" : "notice" },
          capitalised(job.reason),
        ),
      job.notes.map((note) => soft(note)),
    );
    const mayRetry =
      hasEnded(job) && job.state !== "done" && (job.kind !== "run" || live.session.commands);
    update(
      actions,
      !hasEnded(job) && button("Cancel", change("cancel")),
      mayRetry && button("Retry", change("retry"), "primary"),
      job.state === "done" &&
        job.files.length > 0 &&
        h(
          "a",
          { class: "button primary", href: fileUrl(id, job.files[0]), download: true },
          "Download the answer",
        ),
    );
    update(working, !hasEnded(job) && workers(job));
    update(
      rest,
      downloads(job),
      hasEnded(job) && workers(job),
      h("div", { class: "row" }, button("Remove", remove, "danger")),
    );
  }

  on("job", signal, (news) => {
    if (news.id !== id) return;
    // An event lacks the files, which change with the state.
    if (job && job.state === news.state) take({ ...job, ...news });
    else load();
  });
  on("removed", signal, (gone) => {
    if (gone !== id) return;
    answer.clear();
    load();
  });
  on("posted", signal, (posted) => posted === id && load());
  on("reset", signal, load);
  for (const type of /** @type {const} */ (["outbox", "devices", "link"])) on(type, signal, draw);
  every(1000, signal, draw);
  load();
  return h(
    "div",
    { class: "stack" },
    title,
    summary,
    actions,
    problem,
    working,
    answer.element,
    rest,
  );
}
