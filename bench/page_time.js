// Usage: node page_time.js INVITATION_URL
// Prints the seconds that a fresh browser takes to open the list of jobs, turn a page and search.

import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
});
try {
  const page = await browser.newPage({ viewport: { width: 390, height: 844 } });
  const shows = (text) =>
    page.waitForFunction((wanted) => document.body.innerText.includes(wanted), text);
  await page.goto(process.argv[2]);
  const start = performance.now();
  await page.getByRole("button", { name: "Pair" }).click();
  await shows("1 to 25 of");
  await page.getByRole("button", { name: "Older" }).click();
  await shows("26 to 50 of");
  await page.getByRole("searchbox").fill("job-00007");
  await shows("job-00007");
  console.log((performance.now() - start) / 1000);
} finally {
  await browser.close();
}
