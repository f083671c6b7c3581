// The grid's devices.

import { h, update } from "./dom.js";
import { live, on } from "./live.js";
import { badge, heading, soft } from "./parts.js";
import { capitalised } from "./words.js";

/** @param {Device} device */
function battery({ charge, on_battery }) {
  if (charge === null) return on_battery ? "unplugged" : "none";
  return `${Math.round(charge * 100)}%${on_battery ? ", unplugged" : ""}`;
}

/** @param {Device} device */
function facts(device) {
  const pairs = [
    ["Score", device.score.toFixed(2)],
    ["Busy slots", `${device.busy} of ${device.slots}`],
    ["Battery", battery(device)],
    ["Cluster", device.cluster ?? "the only one"],
  ];
  return h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {Device} device */
function stateOf(device) {
  if (device.name === live.session.name) return h("span", { class: "badge online" }, "this one");
  if (device.online) return badge(device.paused ? "paused" : "online");
  return device.version && badge("offline");
}

/** @param {Device} device */
function roles(device) {
  if (device.phone) return device.allows_commands ? "Posts jobs and commands" : "Posts jobs";
  if (!device.version) return "Posts jobs from its terminal";
  const words = [
    device.root && "root",
    device.guest && "guest",
    ...device.roles.filter((role) => role !== "client"),
    device.allows_commands && "runs commands",
  ];
  return capitalised(words.filter(Boolean).join(" · ") || "client");
}

/** @param {Device} device */
function deviceCard(device) {
  return h(
    "li",
    { class: "card stack tight", "data-key": device.name },
    h("div", { class: "spread" }, h("h2", {}, device.name), stateOf(device)),
    soft(roles(device)),
    device.paused && h("p", { class: "notice" }, capitalised(device.paused)),
    device.online && facts(device),
  );
}

/** @type {View} */
export function devicesView(_, signal) {
  const list = h("ul", { class: "list tiles" });
  const rank = (/** @type {Device} */ device) => (device.online ? 0 : device.version ? 1 : 2);
  const draw = () =>
    update(list, [...(live.devices ?? [])].sort((a, b) => rank(a) - rank(b)).map(deviceCard));
  on("devices", signal, draw);
  draw();
  return h(
    "div",
    { class: "stack" },
    heading("Devices"),
    list,
    soft(
      "On any computer of the grid, ",
      h("code", {}, "skep invite"),
      " adds a device and ",
      h("code", {}, "skep revoke NAME"),
      " removes one.",
    ),
  );
}
