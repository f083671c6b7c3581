// The server's event stream, kept open while the page is in view.

import { abandonReads, call, stamped, urlOf } from "./api.js";

/** The server speaks every two seconds. A link that sleep has killed shows no error. */
const SILENCE_MS = 7000;
const RETRY_MS = 1500;

/**
 * @typedef {object} Events
 * @property {undefined} reset Anything may have changed, so read it again.
 * @property {Job} job
 * @property {string} removed
 * @property {undefined} devices
 * @property {undefined} link
 * @property {undefined} outbox
 * @property {string} posted
 */

const events = new EventTarget();

export const live = {
  /** @type {Session} */
  session: { name: "", commands: false, share: false },
  /** @type {Device[] | undefined} */
  devices: undefined,
  down: false,
  /** Whether the link is needed even while the page is out of view. */
  isNeeded: () => false,
};

/**
 * @template {keyof Events} Type
 * @param {Type} type
 * @param {AbortSignal | undefined} signal
 * @param {(detail: Events[Type]) => void} listener
 */
export function on(type, signal, listener) {
  events.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail), {
    signal,
  });
}

/**
 * @template {keyof Events} Type
 * @param {Type} type
 * @param {Events[Type]} [detail]
 */
export function emit(type, detail) {
  events.dispatchEvent(new CustomEvent(type, { detail }));
}

/** @type {EventSource | undefined} */
let stream;
let timer = 0;

/** @param {boolean} down */
function setDown(down) {
  if (live.down === down) return;
  live.down = down;
  emit("link");
}

/**
 * @param {() => void} action
 * @param {number} milliseconds
 */
function next(action, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

function lose() {
  stream?.close();
  setDown(true);
  abandonReads();
  // A stream does not say why it failed. If this browser was revoked, a request finds that out.
  call("GET", "session").catch(() => {});
  next(connect, RETRY_MS);
}

/** @type {Record<string, (data: any) => void>} */
const HANDLERS = {
  reset: () => emit("reset"),
  job: (job) => emit("job", stamped(job)),
  removed: ({ id }) => emit("removed", id),
  devices: ({ devices }) => {
    live.devices = devices;
    emit("devices");
  },
  ping: () => document.hidden && !live.isNeeded() && connect(),
};

function connect() {
  stream?.close();
  clearTimeout(timer);
  // A browser allows only six connections to a host, so a tab out of view gives its own up.
  if (document.hidden && !live.isNeeded()) return;
  stream = new EventSource(urlOf("events"));
  stream.addEventListener("error", lose);
  for (const [type, handle] of Object.entries(HANDLERS)) {
    stream.addEventListener(type, (event) => {
      next(lose, SILENCE_MS);
      setDown(false);
      handle(JSON.parse(event.data));
    });
  }
  next(lose, SILENCE_MS);
}

/** Returns once the server has said who this browser is. */
export async function goLive() {
  for (;;) {
    try {
      live.session = await call("GET", "session");
      break;
    } catch {
      setDown(true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  addEventListener("offline", lose);
  connect();
}
