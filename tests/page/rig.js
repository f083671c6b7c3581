// A real server, and Chromium as a phone that reaches it over HTTPS through a link that can fail.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { chromium } from "playwright-core";

/** Not localhost, which browsers treat more kindly than a real server. */
const HOST = "hive.test";
const PATIENCE_MS = 60_000;
export const PHONE = { width: 390, height: 844 };
export const DESKTOP = { width: 1280, height: 800 };

export async function until(what, condition) {
  for (const end = Date.now() + PATIENCE_MS; !(await condition()); await sleep(50))
    assert.ok(Date.now() < end, `it never happened that ${what}`);
}

/** Passes bytes between the browser and the server, until it is told otherwise. */
class Link {
  /** "up", "down", or "silent", in which connections stay open and carry nothing. */
  state = "up";
  bytesUp = 0;
  /** The link goes down when `bytesUp` reaches this. */
  allowance = Infinity;
  pairs = new Set();

  async open(target) {
    this.server = createServer((near) => {
      if (this.state === "down") return near.destroy();
      const pair = { near, far: connect(target(), "127.0.0.1"), dead: this.state === "silent" };
      this.pairs.add(pair);
      near.on("data", (data) => {
        if (!pair.dead) pair.far.write(data);
        if ((this.bytesUp += data.length) >= this.allowance) this.set("down");
      });
      pair.far.on("data", (data) => pair.dead || pair.mute || near.write(data));
      near.on("error", () => {}).on("close", () => pair.far.end());
      pair.far.on("error", () => {}).on("close", () => pair.dead || near.end());
    });
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return this.server.address().port;
  }

  set(state) {
    this.state = state;
    this.allowance = Infinity;
    for (const pair of this.pairs) {
      if (state === "down") pair.near.destroy();
      if (state === "silent") pair.dead = true;
    }
  }

  loseReplies() {
    for (const pair of this.pairs) pair.mute = true;
  }
}

class Rig {
  folder = mkdtempSync(join(tmpdir(), "skep-page-"));
  link = new Link();
  devices = new Map();
  /** Uncaught errors, breaches of the page's policy, and script that should not have run. */
  troubles = [];

  path(...names) {
    return join(this.folder, ...names);
  }

  environment(name) {
    return { ...process.env, SKEP_HOME: this.path(name), SKEP_SYSFS: this.path(`${name}-sys`) };
  }

  async skep(...words) {
    const options = { env: this.environment("desktop"), cwd: this.folder };
    return (await promisify(execFile)(process.env.SKEP_PROGRAM, words, options)).stdout.trim();
  }

  async jobs() {
    return JSON.parse(await this.skep("jobs", "--json"));
  }

  /** Gives the first line that it prints which starts with `start`. */
  async startDevice(name, start, ...words) {
    const options = { env: this.environment(name), stdio: ["ignore", "pipe", "inherit"] };
    const child = spawn(
      process.env.SKEP_PROGRAM,
      [...words, "--name", name, "--slots", "2", "--allow-commands"],
      options,
    );
    this.devices.set(name, child);
    for await (const line of createInterface(child.stdout)) if (line.startsWith(start)) return line;
    assert.fail(`${name} did not start`);
  }

  async serve() {
    mkdirSync(this.path("share"), { recursive: true });
    const line = await this.startDevice(
      "desktop",
      "page at",
      "serve",
      "--listen",
      "127.0.0.1:0",
      "--share",
      this.path("share"),
    );
    this.port = Number(new URL(line.split(" ")[2]).port);
  }

  async stopDevice(name, signal = "SIGKILL") {
    const child = this.devices.get(name);
    this.devices.delete(name);
    if (child.kill(signal)) await once(child, "exit");
  }

  async start() {
    await this.serve();
    this.origin = `https://${HOST}:${await this.link.open(() => this.port)}`;
    this.browser = await chromium.launchPersistentContext(this.path("profile"), {
      executablePath:
        process.env.CHROMIUM ??
        execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
      args: [
        `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND`,
        "--no-proxy-server",
        "--disable-gpu",
      ],
      ignoreHTTPSErrors: true,
      viewport: PHONE,
      deviceScaleFactor: 2,
      isMobile: true,
      hasTouch: true,
    });
    this.browser.setDefaultTimeout(PATIENCE_MS);
  }

  async open(url = this.origin) {
    const page = await this.browser.newPage();
    page.on("pageerror", (error) => this.troubles.push(error.stack));
    page.on(
      "console",
      (line) => /Security Policy|Trusted/.test(line.text()) && this.troubles.push(line.text()),
    );
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") this.troubles.push(dialog.message());
      dialog.accept();
    });
    await page.goto(url);
    return page;
  }

  invite(...options) {
    return this.skep("invite", "--phone", "--address", new URL(this.origin).host, ...options);
  }

  async pair(name, ...options) {
    const page = await this.open(await this.invite(...options));
    await page.getByLabel("Name for this device").fill(name);
    await press(page, "Pair");
    await page.getByRole("heading", { name: /^(Welcome|Jobs)/ }).waitFor();
    return page;
  }

  /** A WAV file of 16-bit samples, 8000 to the second. */
  recording(name, seconds, wave) {
    const samples = Int16Array.from({ length: seconds * 8000 }, (_, i) => 32767 * wave(i / 8000));
    const raw = "-t raw -r 8000 -e signed -b 16 -c 1 - -t wav".split(" ");
    execFileSync("sox", [...raw, this.path(name)], { input: samples });
    return this.path(name);
  }

  write(name, text) {
    mkdirSync(this.path(name, ".."), { recursive: true });
    writeFileSync(this.path(name), text);
    return this.path(name);
  }

  async stop() {
    await this.browser?.close();
    this.link.set("down");
    this.link.server?.close();
    for (const name of [...this.devices.keys()].reverse()) await this.stopDevice(name, "SIGTERM");
    rmSync(this.folder, { recursive: true });
  }
}

export async function withRig(body) {
  const rig = new Rig();
  try {
    await rig.start();
    await body(rig);
    assert.deepEqual(rig.troubles, []);
  } finally {
    await rig.stop();
  }
}

export function story(name, body) {
  test(name, () => withRig(body));
}

export function tone(hertz, amplitude = 0.5) {
  return (time) => amplitude * Math.sin(2 * Math.PI * hertz * time);
}

export function press(within, name) {
  return within.getByRole("button", { name, exact: true }).click();
}

export function follow(within, name) {
  return within.getByRole("link", { name }).first().click();
}

export function see(page, text) {
  return page.getByRole("main").getByText(text).first().waitFor();
}

export function seeState(page, state) {
  return page.locator(".badge").getByText(state, { exact: true }).first().waitFor();
}

export async function openForm(page, kind) {
  await follow(page, "New job");
  await follow(page.getByRole("navigation", { name: "Kind of job" }), kind);
  await page.locator(".tabs [aria-current]").getByText(kind).waitFor();
}

export async function postFactor(page, numbers) {
  await openForm(page, "Factor");
  await page.getByRole("textbox", { name: "Numbers" }).fill(numbers);
  await press(page, "Post job");
}

export async function postRecording(page, file) {
  await openForm(page, "FFT");
  await page.getByLabel("Upload a file").setInputFiles(file);
  await press(page, "Post job");
}

export async function strongestPeak(page) {
  return page.locator("section", { hasText: "Peak (Hz)" }).getByRole("cell").first().textContent();
}

export async function download(page, name) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name, exact: true }).click(),
  ]);
  return file.path();
}
