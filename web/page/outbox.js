// Every job goes through here. It gets its id before it is sent, so sending it again is harmless.

import { ApiError, call, failedWith, jobPath, messageOf, sendData } from "./api.js";
import { coalesced } from "./dom.js";
import { forget, keep, kept } from "./drawer.js";
import { emit, live, on } from "./live.js";

const RETRY_MS = 1500;

/**
 * @typedef {object} Entry
 * @property {Letter} letter
 * @property {boolean} stored It outlasts this tab.
 * @property {number} sent
 * @property {number} bytes
 * @property {AbortController} [sending]
 */

/** @type {Map<string, Entry>} */
export const outbox = new Map();

/** Longer than the server's own, since it cannot be checked for a clash while the link is down. */
function newId() {
  const alphabet = "abcdefghjkmnpqrstuvwxyz23456789";
  const pick = (/** @type {number} */ random, /** @type {number} */ place) =>
    alphabet[random % (place === 0 ? alphabet.indexOf("2") : alphabet.length)];
  return Array.from(crypto.getRandomValues(new Uint32Array(10)), pick).join("");
}

/** @param {Letter} letter */
function uploadsOf(letter) {
  return Object.values(letter.sources)
    .flat()
    .flatMap((source, index) =>
      source.file ? [{ source, file: source.file, path: `uploads/${letter.id}.${index}` }] : [],
    );
}

/**
 * @param {Letter} letter
 * @param {boolean} stored
 */
function enter(letter, stored) {
  const bytes = uploadsOf(letter).reduce((sum, { file }) => sum + file.size, 0);
  const entry = { letter, stored, sent: 0, bytes };
  outbox.set(letter.id, entry);
  return entry;
}

/**
 * Sends what the server does not have yet.
 * @param {string} path
 * @param {Blob} file
 * @param {(bytes: number) => void} progress
 * @param {AbortSignal} signal
 */
async function upload(path, file, progress, signal) {
  /** @type {UploadState} */
  let state = await call("PUT", path, { body: { size: file.size }, signal });
  while (!state.blob) {
    const offset = state.received;
    const rest = file.slice(offset);
    // Otherwise a file that has gone would look like a link that never comes back.
    await rest
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new ApiError("unreadable", "The file has been moved or changed. Choose it again.");
      });
    progress(offset);
    state = await sendData(`${path}?offset=${offset}`, rest, (n) => progress(offset + n), signal);
  }
  return state.blob.input;
}

/**
 * @param {Entry} entry
 * @param {AbortSignal} signal
 */
async function deliver(entry, signal) {
  const { letter } = entry;
  try {
    // An earlier try may have arrived, with only its reply lost.
    return await call("GET", jobPath(letter.id), { signal });
  } catch (error) {
    if (!failedWith(error, "not_found")) throw error;
  }
  const references = new Map();
  let before = 0;
  for (const { source, file, path } of uploadsOf(letter)) {
    const progress = (/** @type {number} */ bytes) => {
      entry.sent = before + bytes;
      emit("outbox");
    };
    references.set(source, `${await upload(path, file, progress, signal)}/${source.name}`);
    progress(file.size);
    before += file.size;
  }
  /** @type {Record<string, unknown>} */
  const body = { ...letter.fields, id: letter.id };
  for (const [key, sources] of Object.entries(letter.sources)) {
    const named = sources.map((source) => source.reference ?? references.get(source));
    body[key] = key === "lines" ? named[0] : named;
  }
  letter.offered = true;
  emit("outbox");
  if (entry.stored) await keep(letter);
  return call("POST", "jobs", { body, signal });
}

/**
 * Drops a letter, and what has been uploaded for it.
 * @param {string} id
 */
export async function discard(id) {
  const entry = outbox.get(id);
  if (!entry) return;
  entry.sending?.abort();
  await forget(id);
  outbox.delete(id);
  // What stays on the server goes within a day.
  for (const { path } of uploadsOf(entry.letter)) call("DELETE", path).catch(() => {});
  emit("outbox");
}

/** @param {Entry} entry */
async function send(entry) {
  const { signal } = (entry.sending = new AbortController());
  emit("outbox");
  try {
    // Other tabs have the same letters.
    await navigator.locks.request(entry.letter.id, { signal }, async () => {
      await deliver(entry, signal);
      await discard(entry.letter.id);
    });
    emit("posted", entry.letter.id);
  } catch (error) {
    if (!failedWith(error, "unavailable", "unpaired", "busy", "stalled") && !signal.aborted) {
      Object.assign(entry.letter, { refusal: messageOf(error), offered: false });
      if (entry.stored) await keep(entry.letter);
    }
    setTimeout(flush, RETRY_MS);
  }
  entry.sending = undefined;
  emit("outbox");
}

/** Another tab may have written, sent or discarded letters. */
async function readDrawer() {
  const stored = [...outbox.values()].filter((entry) => entry.stored);
  const known = new Set(outbox.keys());
  const letters = await kept();
  if (!letters) return;
  for (const { letter } of stored) {
    if (letters.some(({ id }) => id === letter.id)) continue;
    outbox.delete(letter.id);
    emit("posted", letter.id);
  }
  for (const letter of letters.sort((a, b) => a.written - b.written))
    if (!known.has(letter.id) && !outbox.has(letter.id)) enter(letter, true);
  emit("outbox");
}

const flush = coalesced(async () => {
  await readDrawer();
  // Side by side, so that a small job does not wait behind a large upload.
  for (const entry of outbox.values()) {
    const busy = [...outbox.values()].filter((other) => other.sending).length;
    if (!live.down && !entry.letter.refusal && !entry.sending && busy < 2) send(entry);
  }
}, 50);

/**
 * @param {Omit<Letter, "id" | "written">} job
 * @returns {string} Its id.
 */
export function post(job) {
  const letter = { ...job, id: newId(), written: Date.now() };
  const entry = enter(letter, false);
  // Storing a large file takes a while, so it is sent meanwhile.
  keep(letter).then((stored) => {
    entry.stored = stored;
    if (!outbox.has(letter.id)) forget(letter.id);
    emit("outbox");
  });
  flush();
  return letter.id;
}

/**
 * Tries a refused letter again.
 * @param {Entry} entry
 */
export function resend(entry) {
  delete entry.letter.refusal;
  flush();
}

export async function openOutbox() {
  await readDrawer();
  live.isNeeded = () => [...outbox.values()].some(({ letter }) => !letter.refusal);
  on("reset", undefined, flush);
  on("posted", undefined, flush);
  // A request on a dead link can hang for minutes.
  on("link", undefined, () => live.down && outbox.forEach((entry) => entry.sending?.abort()));
  addEventListener("beforeunload", (event) => {
    if ([...outbox.values()].some((entry) => !entry.stored)) event.preventDefault();
  });
}
