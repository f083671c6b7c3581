import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer, get } from "node:https";

import {
  follow,
  postFactor,
  postRecording,
  see,
  seeState,
  story,
  strongestPeak,
  tone,
  until,
} from "./rig.js";

function seeLinkDown(page) {
  return page.getByRole("status").getByText("No link").waitFor();
}

story("another server on the host gets nothing that it can use", async (rig) => {
  const page = await rig.pair("phone");
  const pem = (name) => readFileSync(rig.path("desktop", name));
  let seen;
  const other = createServer({ cert: pem("web.crt"), key: pem("web.key") }, (request, reply) => {
    seen ??= request.headers;
    reply.end();
  });
  await once(other.listen(0, "127.0.0.1"), "listening");
  await page.goto(`https://${new URL(rig.origin).hostname}:${other.address().port}/`);
  other.close().closeAllConnections();
  const session = { host: "127.0.0.1", port: rig.port, path: "/api/v1/session" };
  const token = seen.cookie.split("=")[1];
  for (const headers of [
    { cookie: seen.cookie },
    { cookie: seen.cookie, "skep-key": "guessed" },
    { authorization: `Bearer ${token}` },
  ]) {
    const [reply] = await once(get({ ...session, headers, ca: pem("web.crt") }), "response");
    assert.equal(reply.resume().statusCode, 401);
  }
  await page.goto(rig.origin);
  await postFactor(page, "8051");
  await see(page, "= 83 × 97");
});

story("a posting whose reply is lost makes one job", async (rig) => {
  const page = await rig.pair("phone");
  const losing = async (route) => {
    rig.link.loseReplies();
    await route.continue();
  };
  await page.route("**/api/v1/jobs", losing, { times: 1 });
  await postFactor(page, "8051");
  await until("the server has the job", async () => (await rig.jobs()).length > 0);
  assert.match(await page.locator(".badge").textContent(), /sending|not sent/);
  await see(page, "= 83 × 97");
  assert.equal((await rig.jobs()).length, 1);
});

story("a page left open through sleep and a server restart shows the result", async (rig) => {
  const page = await rig.pair("phone");
  await rig.skep("pause");
  await postFactor(page, "8051");
  await see(page, "Waiting for a device");
  await page.evaluate(() => (window.notReloaded = true));

  const tab = await rig.browser.newCDPSession(page);
  await tab.send("Page.setWebLifecycleState", { state: "frozen" });
  rig.link.set("silent");
  await rig.stopDevice("desktop");
  await rig.serve();
  await rig.skep("resume");
  await rig.skep("wait", (await rig.jobs())[0].id);
  rig.link.set("up");
  await tab.send("Page.setWebLifecycleState", { state: "active" });
  await see(page, "= 83 × 97");
  assert.equal(await page.evaluate(() => window.notReloaded), true);
});

story("a job posted while the link is down outlasts its tab and is sent once", async (rig) => {
  const page = await rig.pair("phone");
  rig.link.set("down");
  await seeLinkDown(page);
  await postRecording(page, rig.recording("a.wav", 1, tone(300)));
  await page.getByText("It will be sent when the link is back.", { exact: true }).waitFor();
  await page.close();
  assert.deepEqual(await rig.jobs(), []);

  rig.link.set("up");
  for (const tab of await Promise.all([rig.open(), rig.open()])) {
    await seeState(tab, "done");
    await follow(tab, /a\.wav/);
    assert.equal(await strongestPeak(tab), "300");
  }
  assert.equal((await rig.jobs()).length, 1);
});

story("an upload shows its progress, and resumes after a cut", async (rig) => {
  const wav = rig.recording("long.wav", 256, tone(1000));
  const { size } = statSync(wav);
  const page = await rig.pair("phone");
  rig.link.bytesUp = 0;
  rig.link.allowance = size * 0.6;
  await postRecording(page, wav);
  await seeLinkDown(page);
  await page.getByRole("progressbar", { name: "Uploaded" }).waitFor();
  rig.link.set("up");
  assert.equal(await strongestPeak(page), "1000");
  assert.ok(rig.link.bytesUp < size * 1.3, `${rig.link.bytesUp} bytes were sent for ${size}`);
});
