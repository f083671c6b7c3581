// Each signal's spectrum, with its peaks.

import { fill, h, svg } from "./dom.js";
import { section, soft, table } from "./parts.js";
import { plural, rounded } from "./words.js";

const HEIGHT = 210;
const MARGIN = { left: 52, right: 16, top: 22, bottom: 38 };
const PEAKS_SHOWN = 5;
/** Of the strongest peak. Below that lies the rounding noise of 16-bit samples. */
const FAINTEST = 1e-4;
const LABEL = { width: 44, height: 14 };

/**
 * Round numbers, at most about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * Most of a recording's band is usually empty, and would squeeze the rest into a corner.
 * @param {[number, number][]} points
 * @param {number} top The greatest amplitude.
 */
function occupied(points, top) {
  const strong = points.filter(([, amplitude]) => amplitude >= top / 50);
  const reach = 1.5 * Math.max(...strong.map(([frequency]) => Math.abs(frequency)));
  const within = points.filter(([frequency]) => Math.abs(frequency) <= reach);
  return within.length >= 16 ? within : points;
}

/**
 * @param {[number, number][]} outline
 * @param {Peak[]} peaks
 * @param {string} unit
 * @param {number} width In pixels, so that text keeps its size on any screen.
 */
function plot(outline, peaks, unit, width) {
  const top = Math.max(...outline.map(([, amplitude]) => amplitude)) || 1;
  const points = occupied(outline, top);
  const low = Math.min(0, points[0][0]);
  const high = Math.max(points[points.length - 1][0], 0) || -low;
  const [right, floor] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (/** @type {number} */ f) =>
    MARGIN.left + ((f - low) / (high - low)) * (right - MARGIN.left);
  const y = (/** @type {number} */ a) => floor - (a / top) * (floor - MARGIN.top);
  /** @type {(text: string, x: number, y: number, anchor?: string, style?: string) => Element} */
  const label = (text, x, y, anchor = "middle", style) =>
    svg("text", { x, y, "text-anchor": anchor, class: style }, text);

  /** @type {[number, number][]} */
  const labelled = [];
  const mark = (/** @type {Peak} */ { frequency, amplitude }) => {
    if (frequency < low || frequency > high || amplitude < top / 50) return null;
    const at = Math.min(Math.max(x(frequency), MARGIN.left + 16), right - 10);
    const hasRoom = labelled.every(
      ([left, up]) =>
        Math.abs(left - at) > LABEL.width || Math.abs(up - y(amplitude)) > LABEL.height,
    );
    if (hasRoom) labelled.push([at, y(amplitude)]);
    return [
      svg("circle", { cx: x(frequency), cy: y(amplitude), r: 3, class: "peak" }),
      hasRoom && label(rounded(frequency, 4), at, y(amplitude) - 8, "middle", "peak"),
    ];
  };
  const strongest =
    peaks.length > 0 ? `, strongest at ${rounded(peaks[0].frequency, 6)} ${unit}` : "";
  return svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${width} ${HEIGHT}`,
      role: "img",
      "aria-label": `Amplitude by frequency${strongest}`,
    },
    ticks(0, top, 4).map((a) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(a), y2: y(a) }),
      label(rounded(a, 3), MARGIN.left - 6, y(a) + 4, "end"),
    ]),
    ticks(low, high, width / 70).map((f) => label(rounded(f, 4), x(f), floor + 16)),
    label(unit, (MARGIN.left + right) / 2, HEIGHT - 4),
    svg("polyline", {
      class: "trace",
      points: points.map(([f, a]) => `${x(f).toFixed(1)},${y(a).toFixed(1)}`).join(" "),
    }),
    peaks.map(mark),
  );
}

/**
 * @param {SpectrumPreview} preview
 * @param {AbortSignal} signal
 */
export function spectra(preview, signal) {
  const { frequency_unit: unit, period_unit, signals, outlines, signals_left_out } = preview;
  const sections = signals.map(({ name, finite, peaks: all }, index) => {
    const title = signals.length > 1 ? `Spectrum of ${name}` : "Spectrum";
    if (!finite) return section(title, soft("The transform holds NaN or infinities."));
    const peaks = all
      .slice(0, PEAKS_SHOWN)
      .filter(({ amplitude }) => amplitude > all[0].amplitude * FAINTEST);
    const frame = h("div");
    const observer = new ResizeObserver(() => {
      if (outlines[index].length > 0 && frame.clientWidth > 0)
        requestAnimationFrame(() =>
          fill(frame, plot(outlines[index], peaks, unit, frame.clientWidth)),
        );
    });
    observer.observe(frame);
    signal.addEventListener("abort", () => observer.disconnect());
    const row = (/** @type {Peak} */ peak) => [
      rounded(peak.frequency, 7),
      rounded(peak.period, 4),
      rounded(peak.amplitude, 4),
    ];
    return section(
      title,
      frame,
      peaks.length > 0
        ? table([`Peak (${unit})`, `Period (${period_unit})`, "Amplitude"], peaks.map(row))
        : soft("It has no peaks."),
    );
  });
  return [
    sections,
    signals_left_out > 0 && soft(`The download has ${plural(signals_left_out, "more signal")}.`),
  ];
}
