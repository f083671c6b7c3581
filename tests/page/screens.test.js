// Visits every screen at both sizes, in light and in dark. $SKEP_SCREENSHOTS names a folder for
// pictures of them.

import assert from "node:assert/strict";
import { join } from "node:path";

import axe from "axe-core";

import {
  DESKTOP,
  PHONE,
  follow,
  openForm,
  postFactor,
  postRecording,
  press,
  see,
  story,
  tone,
} from "./rig.js";

async function inspect(page, screen) {
  const folder = process.env.SKEP_SCREENSHOTS;
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const [size, viewport, colorScheme] of [
    ["desktop", DESKTOP, "dark"],
    ["phone", PHONE, "light"],
  ]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(found, [], `${screen} on a ${size}`);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.ok(width <= viewport.width, `${screen} is too wide for a ${size}`);
    if (folder) await page.screenshot({ path: join(folder, `${size}-${screen}.png`) });
  }
}

story("every screen fits, and passes the accessibility checks", async (rig) => {
  const battery = { type: "Battery", status: "Discharging", capacity: "64" };
  for (const [name, value] of Object.entries(battery))
    rig.write(`laptop-sys/class/power_supply/BAT0/${name}`, value);
  await rig.startDevice("laptop", "working", "work", await rig.skep("invite"), "--on-battery");
  const cell = (row, column) => Math.sin((row * column) / 300).toFixed(3);
  const side = [...Array(120).keys()];
  rig.write(
    "share/waves.csv",
    side.map((row) => side.map((column) => cell(row, column)).join()).join("\n"),
  );
  rig.write("share/recordings/notes.txt", "");

  const invitation = await rig.invite();
  let page = await rig.open();
  await see(page, "needs an invitation");
  await inspect(page, "uninvited");
  await page.goto(invitation);
  await inspect(page, "pairing");
  await page.close();
  page = await rig.pair("phone", "--commands");
  await see(page, "The grid can run");
  await inspect(page, "welcome");
  for (const kind of ["Factor", "Matmul", "Command", "FFT"]) {
    await openForm(page, kind);
    if (kind === "FFT") await page.getByText("Options").click();
    await inspect(page, `new-${kind.toLowerCase()}`);
  }
  await press(page, "Shared folder");
  await page.getByRole("button", { name: "waves.csv" }).waitFor();
  await inspect(page, "share");
  await press(page, "Go back");

  const chord = [tone(220, 0.4), tone(277.25, 0.2), tone(329.5, 0.27), tone(440, 0.1)];
  await postRecording(
    page,
    rig.recording("chord.wav", 4, (time) => chord.reduce((sum, note) => sum + note(time), 0)),
  );
  await see(page, "Peak (Hz)");
  await inspect(page, "spectrum");
  await postFactor(page, "2^128+1 20! 2^89-1");
  await see(page, "Who did the work");
  await see(page, "5704689200685129054721");
  await inspect(page, "factors");
  await rig.skep("matmul", "share:waves.csv", "share:waves.csv", "--id", "m", "-o", "m.npy");
  await page.goto(`${rig.origin}/#/jobs/m`);
  await see(page, "Product");
  await inspect(page, "heat-map");
  const run = (id, range, script) =>
    rig.skep("run", "--id", id, "--detach", "--range", range, "--shell", "--", script);
  await run("bad", "1..2", "echo {} | tee {}.txt; expr 1 / $(({} - 1))");
  await page.goto(`${rig.origin}/#/jobs/bad`);
  await see(page, "division by zero");
  await inspect(page, "failed");
  await run("slow", "1..400", "echo frame {}; sleep 2");
  await page.goto(`${rig.origin}/#/jobs/slow`);
  await see(page, /about .* left/);
  await inspect(page, "running");
  await press(page, "Remove");
  await inspect(page, "remove");
  await press(page, "Go back");
  await follow(page, "Devices");
  await see(page, "64%, unplugged");
  await inspect(page, "devices");
  await openForm(page, "Matmul");
  await press(page.getByRole("group", { name: "Matrix A" }), "Earlier job");
  await page.getByRole("button", { name: "Input B" }).waitFor();
  await inspect(page, "earlier");
  await press(page, "Go back");
  await follow(page, "Jobs");
  await see(page, "chord.wav");
  await inspect(page, "jobs");
  rig.link.set("down");
  await postFactor(page, "561");
  await see(page, "when the link is back");
  await inspect(page, "unsent");
});
