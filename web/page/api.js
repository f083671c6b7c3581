// Requests to the server.

import { KEY } from "./key.js";
import { capitalised } from "./words.js";

/** An upload that makes no progress for this long is taken for cut. */
const STALL_MS = 15_000;

/** @type {Set<AbortController>} */
const reads = new Set();

/** A request on a dead link can hang for minutes, and hold up whatever waits for it. */
export function abandonReads() {
  for (const read of reads) read.abort();
}

export class ApiError extends Error {
  /**
   * @param {string} code The API's, or "unavailable" if there was no answer.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @param {...string} codes
 */
export function failedWith(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

function unavailable() {
  return new ApiError("unavailable", "The server cannot be reached.");
}

/**
 * @param {number} status
 * @param {string} text
 */
function read(status, text) {
  if (status === 401) location.replace("/pair");
  if (status === 204) return null;
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    throw unavailable();
  }
  if (status < 400) return body;
  const { code, message } = body.error;
  // One that starts with a file's name keeps that as it is.
  throw new ApiError(code, /^[a-z]+ /.test(message) ? capitalised(message) : message);
}

/**
 * @param {string} method
 * @param {string} path Below /api/v1/.
 * @param {{body?: object, signal?: AbortSignal}} [options]
 * @returns {Promise<any>} Rejects with an ApiError.
 */
export async function call(method, path, { body, signal } = {}) {
  let status, text;
  const own = new AbortController();
  const abort = () => own.abort();
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  if (method === "GET") reads.add(own);
  try {
    const reply = await fetch(`/api/v1/${path}`, {
      method,
      signal: own.signal,
      headers: { "Skep-Key": KEY, ...(body && { "Content-Type": "application/json" }) },
      ...(body && { body: JSON.stringify(body) }),
    });
    [status, text] = [reply.status, await reply.text()];
  } catch {
    throw unavailable();
  } finally {
    reads.delete(own);
    signal?.removeEventListener("abort", abort);
  }
  return read(status, text);
}

/**
 * PATCHes data. Only XMLHttpRequest tells how much has been sent.
 * @param {string} path
 * @param {Blob} data
 * @param {(bytes: number) => void} progress
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function sendData(path, data, progress, signal) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  let watchdog = setTimeout(abort, STALL_MS);
  request.upload.addEventListener("progress", ({ loaded }) => {
    clearTimeout(watchdog);
    if (loaded < data.size) watchdog = setTimeout(abort, STALL_MS);
    progress(loaded);
  });
  signal.addEventListener("abort", abort);
  request.open("PATCH", `/api/v1/${path}`);
  request.setRequestHeader("Skep-Key", KEY);
  request.send(data);
  await new Promise((resolve) => request.addEventListener("loadend", resolve));
  clearTimeout(watchdog);
  signal.removeEventListener("abort", abort);
  return read(request.status, request.responseText);
}

/**
 * @template {Job} J
 * @param {J} job
 */
export function stamped(job) {
  return Object.assign(job, { heard: Date.now() });
}

/**
 * @param {Record<string, string>} query
 * @returns {Promise<{jobs: Job[], total: number}>}
 */
export async function listJobs(query) {
  const listing = await call("GET", `jobs?${new URLSearchParams(query)}`);
  listing.jobs.forEach(stamped);
  return listing;
}

/**
 * @param {string} id
 * @param {string} [rest]
 */
export function jobPath(id, rest = "") {
  return `jobs/${encodeURIComponent(id)}${rest}`;
}

/**
 * @param {string} id
 * @param {string} path
 */
export function fileUrl(id, path) {
  return urlOf(jobPath(id, "/files/") + path.split("/").map(encodeURIComponent).join("/"));
}

/**
 * For requests that the browser makes by itself.
 * @param {string} path Below /api/v1/.
 */
export function urlOf(path) {
  return `/api/v1/${path}?key=${KEY}`;
}
