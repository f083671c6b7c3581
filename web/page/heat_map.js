// A matrix as a picture, and a small one as a table too.

import { h } from "./dom.js";
import { section, soft, table } from "./parts.js";
import { rounded } from "./words.js";

const TABLE_ROWS = 12;
const TABLE_COLUMNS = 4;

/**
 * Zero is the colour of the ground, and each sign has a hue.
 * @param {HTMLCanvasElement} canvas
 * @param {(number | null)[][]} cells
 * @param {number} low
 * @param {number} high
 */
function paint(canvas, cells, low, high) {
  [canvas.width, canvas.height] = [cells[0].length, cells.length];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(document.documentElement);
  const [positive, negative, odd] = ["--positive", "--negative", "--ink"].map((name) =>
    style.getPropertyValue(name),
  );
  const reach = Math.max(-low, high) || 1;
  cells.forEach((row, y) =>
    row.forEach((cell, x) => {
      context.fillStyle = cell === null ? odd : cell < 0 ? negative : positive;
      context.globalAlpha = cell === null ? 1 : Math.abs(cell) / reach;
      context.fillRect(x, y, 1, 1);
    }),
  );
}

/**
 * @param {MatrixPreview} preview
 * @param {AbortSignal} signal
 */
export function heatMap({ rows, columns, element, cells }, signal) {
  const numbers = cells.flat().filter((cell) => cell !== null);
  const [low, high] = [Math.min(0, ...numbers), Math.max(0, ...numbers)];
  const shape = `${rows.toLocaleString("en")} × ${columns.toLocaleString("en")}`;
  const map = h("canvas", {
    class: "heat",
    role: "img",
    "aria-label": `Heat map, from ${rounded(low, 3)} to ${rounded(high, 3)}`,
  });
  map.style.aspectRatio = String(Math.min(Math.max(columns / rows, 0.8), 6));
  const scale = h("canvas", { "aria-hidden": "true" });
  const draw = () => {
    paint(map, cells, low, high);
    paint(
      scale,
      [Array.from({ length: 64 }, (_, i) => low + (high / 63 - low / 63) * i)],
      low,
      high,
    );
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  draw();

  const notes = [`${shape}, ${element}.`];
  if (element.startsWith("complex")) notes.push("Magnitudes are shown.");
  if (cells.length < rows || cells[0].length < columns)
    notes.push("Each cell shows the entry of its block that is farthest from zero.");
  if (cells.flat().includes(null))
    notes.push("Cells in the colour of this text are NaN or infinite.");
  return section(
    "Product",
    soft(notes.join(" ")),
    map,
    h("div", { class: "row scale soft" }, rounded(low, 3), scale, rounded(high, 3)),
    rows <= TABLE_ROWS &&
      columns <= TABLE_COLUMNS &&
      table(
        ["Row", ...cells[0].map((_, x) => String(x + 1))],
        cells.map((row, y) => [
          String(y + 1),
          ...row.map((cell) => (cell === null ? "not finite" : rounded(cell, 5))),
        ]),
      ),
  );
}
