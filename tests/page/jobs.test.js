import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import {
  download,
  follow,
  openForm,
  postFactor,
  postRecording,
  press,
  see,
  seeState,
  story,
  strongestPeak,
  tone,
} from "./rig.js";

story(
  "a phone pairs, posts a recording, closes the tab and returns for the answer",
  async (rig) => {
    const wav = rig.recording("a.wav", 4, tone(440));
    let page = await rig.pair("phone");
    assert.match(await rig.skep("devices"), /^phone /m);
    await rig.skep("pause");
    await postRecording(page, wav);
    await see(page, "Waiting for a device");
    await page.close();
    await rig.skep("resume");

    page = await rig.open();
    await follow(page, /a\.wav/);
    assert.equal(await strongestPeak(page), "440");
    await page.getByRole("img", { name: "strongest at 440 Hz" }).waitFor();
    const check = `
import sys, numpy, soundfile
wanted = numpy.fft.fft(soundfile.read(sys.argv[1])[0])
numpy.testing.assert_allclose(numpy.load(sys.argv[2]), wanted, atol=1e-8)`;
    execFileSync("/usr/bin/python3", ["-c", check, wav, await download(page, "answer.npy")]);

    await openForm(page, "Factor");
    assert.equal(await page.getByRole("link", { name: "Command" }).count(), 0);
    await rig.skep("revoke", "phone");
    await see(page, "needs an invitation");
  },
);

story("inputs come from the shared folder and from earlier jobs", async (rig) => {
  rig.write("share/deep/a.csv", "1,2\n3,4\n");
  const page = await rig.pair("phone");
  const methods = new Set();
  page.on("request", (request) => methods.add(request.method()));
  const pick = async (matrix, way, ...choices) => {
    await press(page.getByRole("group", { name: matrix }), way);
    for (const name of choices)
      await page.getByRole("dialog").getByRole("button", { name }).click();
  };
  const product = async () => {
    await press(page, "Post job");
    await page.getByRole("img", { name: "Heat map" }).waitFor();
    return page.locator("section", { hasText: "Product" }).getByRole("cell").allTextContents();
  };
  await openForm(page, "Matmul");
  await pick("Matrix A", "Shared folder", "deep", "a.csv");
  await pick("Matrix B", "Shared folder", "deep", "a.csv");
  assert.deepEqual(await product(), ["1", "7", "10", "2", "15", "22"]);
  await openForm(page, "Matmul");
  await pick("Matrix A", "Earlier job", "Answer");
  await pick("Matrix B", "Earlier job", "Input B");
  assert.deepEqual(await product(), ["1", "37", "54", "2", "81", "118"]);
  assert.deepEqual([...methods].sort(), ["GET", "POST"]);
});

story("a command is watched, cancelled, retried and removed", async (rig) => {
  const page = await rig.pair("phone", "--commands");
  await openForm(page, "Command");
  await page
    .getByRole("textbox", { name: /^Command/ })
    .fill(`echo began{}; until [ -e ${rig.path("go")} ]; do sleep 0.1; done; echo {} >out{}`);
  await page.getByLabel("Run it").selectOption("For each line");
  await page.getByRole("textbox", { name: "Lines" }).fill("A\nB");
  await press(page, "Post job");
  await page.getByRole("log").getByText("beganB").waitFor();
  await page.getByRole("row", { name: "desktop 2 0" }).waitFor();
  await press(page, "Cancel");
  await seeState(page, "cancelled");
  rig.write("go", "");
  await press(page, "Retry");
  await see(page, "Who did the work");
  assert.equal(readFileSync(await download(page, "outB"), "utf8"), "B\n");
  await press(page, "Remove");
  await press(page, "Remove for good");
  await see(page, "Welcome");
  assert.deepEqual(await rig.jobs(), []);
});

story("a refused job says why, and is mended with the keyboard alone", async (rig) => {
  const page = await rig.pair("phone");
  const tabTo = async (name) => {
    for (
      let presses = 0;
      (await page.evaluate(() => document.activeElement.textContent)) !== name;
      ++presses
    ) {
      assert.ok(presses < 30, `${name} cannot be reached`);
      await page.keyboard.press("Tab");
    }
  };
  await postFactor(page, "1024x");
  await page.getByRole("alert").getByText("1024x").waitFor();
  await tabTo("Change it");
  await page.keyboard.press("Enter");
  await see(page, "New job");
  await tabTo("Matmul");
  for (const key of ["Tab", "End", "Backspace"]) await page.keyboard.press(key);
  await tabTo("Post job");
  await page.keyboard.press("Enter");
  await see(page, "= 2^10");
  await follow(page, "Jobs");
  // The job's own screen has that badge too, and stays for a moment after the click.
  await page.getByRole("heading", { name: "Jobs", exact: true }).waitFor();
  await seeState(page, "done");
  assert.equal(await page.getByRole("listitem").count(), 1);
});

story("names show as text, and an output is never shown as a page", async (rig) => {
  const markup = "<img src=x onerror=alert(1)>";
  rig.write(`share/${markup}.csv`, `${markup},b\n${"1,2\n3,1\n".repeat(4)}`);
  const page = await rig.pair(markup, "--commands");
  const seeOnlyText = async (within = page.getByRole("main")) => {
    await within.getByText(markup).first().waitFor();
    assert.equal(await within.locator("img").count(), 0);
  };
  await follow(page, "Devices");
  await seeOnlyText();
  await openForm(page, "FFT");
  await press(page, "Shared folder");
  await seeOnlyText(page.getByRole("dialog"));
  await page.getByRole("button", { name: markup }).click();
  await press(page, "Post job");
  await see(page, `Spectrum of ${markup}`);
  await seeOnlyText();

  await rig.skep(
    "run",
    "--id",
    "r",
    "-o",
    "out",
    "--",
    "sh",
    "-c",
    'echo "$0" | tee "$0.html"',
    markup,
  );
  await follow(page, "Jobs");
  await follow(page, /tee/);
  await see(page, "Results");
  await seeOnlyText();
  const url = await page.getByRole("link", { name: ".html" }).evaluate((link) => link.href);
  const before = page.url();
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.evaluate((to) => location.assign(to), url),
  ]);
  assert.equal(readFileSync(await file.path(), "utf8"), `${markup}\n`);
  assert.equal(page.url(), before);
});
