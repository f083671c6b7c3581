// Building and updating elements. Text is only ever put in as text, never as markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? document.createTextNode(child) : child];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodesOf(children));
}

/**
 * Makes an element's children look like these, while keeping the nodes that are there. A tap, the
 * focus and a screen reader's place then survive. Nodes are kept along with their listeners, so
 * each that has any needs a `data-key` that says what they do.
 * @param {Element} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  /** @param {Node} node */
  const keyOf = (node) => node.nodeName + ((node instanceof HTMLElement && node.dataset.key) || "");
  const wanted = nodesOf(children);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) if (!keys.has(keyOf(old))) old.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old || keyOf(old) !== keyOf(node)) {
      parent.insertBefore(node, old ?? null);
    } else if (old instanceof Element && node instanceof Element) {
      for (const name of old.getAttributeNames())
        if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes)
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      update(old, [...node.childNodes]);
    } else if (old.nodeValue !== node.nodeValue) {
      old.nodeValue = node.nodeValue;
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Has a screen reader say something.
 * @param {string} text
 */
export function announce(text) {
  byId("announcer").textContent = text;
}

/**
 * Runs `action` now, and again every so often until `signal` is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => void} action
 */
export function every(milliseconds, signal, action) {
  const timer = setInterval(action, milliseconds);
  signal.addEventListener("abort", () => clearInterval(timer));
  action();
}

/**
 * Gives a function that starts `work`. If that is under way, it runs once more after a pause.
 * @param {() => Promise<void>} work
 * @param {number} pause In milliseconds.
 */
export function coalesced(work, pause) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } finally {
      running = false;
    }
  };
}
