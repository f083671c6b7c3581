// Numbers and states, for people.

/** @type {Record<string, string>} */
export const KIND_NAMES = { factor: "Factor", fft: "FFT", matmul: "Matmul", run: "Command" };

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.95) return `${Math.max(seconds, 0.1).toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${unit}`;
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function rounded(value, digits) {
  if (!Number.isFinite(value)) return "∞";
  const short = Number(value.toPrecision(digits));
  const plain = short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 1e7);
  return plain ? String(short) : short.toExponential();
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Job} job */
export function hasEnded(job) {
  return job.state !== "queued" && job.state !== "running";
}

/** @param {Job} job */
function secondsSinceHeard(job) {
  return (Date.now() - job.heard) / 1000;
}

/** @param {Job} job */
export function age(job) {
  const seconds = job.age_seconds + secondsSinceHeard(job);
  return seconds < 60 ? "just now" : `${seconds < 90 ? "1 min" : duration(seconds)} ago`;
}

/**
 * How far a job is, in one line.
 * @param {Job} job
 */
export function progressText(job) {
  const { total, done, failed } = job.tasks;
  const parts = [];
  if (job.searching && !hasEnded(job)) parts.push(`${plural(done, "task")} so far`);
  else if (job.state === "done") parts.push(plural(done, "task"));
  else if (total > 0) parts.push(`${done.toLocaleString("en")} of ${plural(total, "task")}`);
  if (failed > 0) parts.push(`${failed.toLocaleString("en")} failed`);
  if (job.took_seconds !== null) {
    parts.push(`took ${duration(job.took_seconds)}`);
  } else if (job.seconds_left !== null && !job.searching) {
    const left = job.seconds_left - secondsSinceHeard(job);
    parts.push(left < 1 ? "any moment now" : `about ${duration(left)} left`);
  }
  return capitalised(parts.join(" · ") || "not started");
}
