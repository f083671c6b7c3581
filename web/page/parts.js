// Pieces that several screens are made of.

import { h } from "./dom.js";

/** @param {string} text */
export function heading(text) {
  return h("h1", { tabindex: -1 }, text);
}

/** @param {string} state */
export function badge(state) {
  return h("span", { class: `badge ${state}` }, state);
}

/** @param {...Child} children */
export function soft(...children) {
  return h("p", { class: "soft" }, children);
}

/** @param {string} [text] It is unseen while it is empty. */
export function problemLine(text) {
  return h("p", { class: "notice bad", role: "alert" }, text);
}

/**
 * @param {string} label
 * @param {() => void} click
 * @param {string} [style]
 */
export function button(label, click, style) {
  return h("button", { type: "button", class: style, "data-key": label, click }, label);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  return h(
    "label",
    { class: "field" },
    h("span", {}, label),
    control,
    hint && h("span", { class: "soft" }, hint),
  );
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return h("section", { class: "card stack", "data-key": title }, h("h2", {}, title), children);
}

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function table(headings, rows) {
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, { scope: tag === "th" && "col" }, cell)),
    );
  return h(
    "table",
    {},
    h("thead", {}, row("th", headings)),
    h(
      "tbody",
      {},
      rows.map((cells) => row("td", cells)),
    ),
  );
}

/**
 * Shows a dialog until the user leaves it, or its content has an answer.
 * @template T
 * @param {string} title
 * @param {(answer: (value: T) => void) => Child} content
 * @returns {Promise<T | undefined>}
 */
export function ask(title, content) {
  return new Promise((resolve) => {
    const dialog = h("dialog", { "aria-label": title });
    const close = () => dialog.close();
    const body = content((value) => {
      resolve(value);
      close();
    });
    dialog.append(h("div", { class: "stack" }, h("h2", {}, title), body, button("Go back", close)));
    dialog.addEventListener("close", () => {
      resolve(undefined);
      dialog.remove();
    });
    addEventListener("hashchange", close, { once: true });
    document.body.append(dialog);
    dialog.showModal();
  });
}
