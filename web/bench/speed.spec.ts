// Benchmarks the page on a change of 1,000 files and 100,000 changed lines, compared with the
// example.

import type { Browser, Page } from "@playwright/test";
import { expect, test } from "../tests/fixtures";
import { Stage } from "../tests/stage";

const ROUNDS = 7;
/** The speed of fast scrolling: 3,600 pixels a second at 60 frames a second. */
const PIXELS_A_FRAME = 60;
const FRAMES = 600;
const COMMENT = "Does the rate include the tax, or is that added later?";

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;

/** Commits a change to 1,000 files. In each file, 25 lines are rewritten and 50 are added. */
function large(stage: Stage) {
  const source = (file: number, changed: boolean) =>
    Array.from({ length: 25 }, (_, n) => {
      const head = `def price_${file}_${n}(order, rate):\n    """What line ${n} costs."""\n`;
      const guard = `    if not order.lines:\n        raise ValueError("order ${n} is empty")\n`;
      const sum = `    return order.lines[${n}].amount * ${changed ? "(1 + rate)" : "rate"}\n\n\n`;
      return head + (changed ? guard : "") + sum;
    }).join("");
  const files = (changed: boolean) =>
    Object.fromEntries(
      Array.from({ length: 1000 }, (_, n) => [
        `src/part_${n % 40}/file_${n}.py`,
        source(n, changed),
      ]),
    );
  stage.branch(files(false), files(true));
}

/** Starts `junior ui` and a tab with an empty cache, and times the first highlighted line. */
async function firstDiff(stage: Stage, browser: Browser) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(() => {
    const look = () => {
      const root = document.querySelector("diffs-container")?.shadowRoot;
      if (!root?.querySelector("[data-line] span")) requestAnimationFrame(look);
      else setTimeout(() => console.log("painted", performance.now()));
    };
    look();
  });
  const started = performance.now();
  const junior = await stage.ui();
  const command = performance.now() - started;
  const painted = page.waitForEvent("console", (message) => message.text().startsWith("painted"));
  await page.goto(junior.address, { waitUntil: "commit" });
  return { page, junior, command, shown: Number((await painted).text().split(" ")[1]) };
}

/** Scrolls the diff, and returns the time from each frame to the next. */
function scroll(page: Page) {
  return page.evaluate(
    async ([frames, pixels]) => {
      const diff = document.getElementById("diff");
      const gaps: number[] = [];
      let last = await new Promise(requestAnimationFrame);
      while (gaps.length < frames) {
        diff?.scrollBy(0, pixels);
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return gaps;
    },
    [FRAMES, PIXELS_A_FRAME] as const,
  );
}

/**
 * The CPU time that the page's main thread spends on `work`. Other load on the machine barely
 * affects it.
 */
async function busy(page: Page, work: () => Promise<unknown>) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  };
  const before = await spent();
  await work();
  const after = await spent();
  await session.detach();
  return after - before;
}

test("a large change shows as quickly as a small one, and scrolls", async ({ browser, stage }) => {
  const example = await Stage.start();
  example.example();
  large(stage);
  expect(stage.run("git", "diff", "--shortstat", "main")).toMatch(/1000 files.* 75000 .* 25000 /);

  const times = new Map([example, stage].map((one) => [one, [] as number[][]]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [one, all] of times) {
      const { page, junior, command, shown } = await firstDiff(one, browser);
      all.push([command, shown, command + shown]);
      await page.close();
      junior.process.kill();
      await junior.ended;
    }
  }
  const medians = (one: Stage) =>
    [0, 1, 2].map((part) => quantile(times.get(one)?.map((row) => row[part] ?? 0) ?? [], 0.5));
  const [small, big] = [medians(example), medians(stage)];
  const ratio = (big[2] ?? 0) / (small[2] ?? 0);

  const { page, junior } = await firstDiff(stage, browser);
  await page.waitForResponse("**/api/change/check", { timeout: 120_000 });
  const gaps: number[] = [];
  const scrolling = await busy(page, async () => gaps.push(...(await scroll(page))));
  const scrolled = await page.locator("#diff").evaluate((diff) => diff.scrollTop);
  expect(scrolled).toBeGreaterThan(0.95 * FRAMES * PIXELS_A_FRAME);
  await expect(page.locator("[data-line]").first()).toBeVisible();

  await page.keyboard.press("C");
  const editor = page.getByRole("textbox", { name: "Comment", exact: true });
  await expect(editor).toBeFocused();
  const typing = await busy(page, () => page.keyboard.type(COMMENT, { delay: 60 }));
  await expect(editor).toHaveValue(COMMENT);
  const status = stage.run("cat", `/proc/${junior.process.pid}/status`);
  const megabytes = (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
  await example.stop();

  const ms = (values: number[]) => values.map((value) => `${value.toFixed(0)} ms`).join(", ");
  console.log(`First diff, median of ${ROUNDS}: to the address, from there to the screen, in all
  the example   ${ms(small)}
  1,000 files   ${ms(big)}: ${ratio.toFixed(2)} times the example's
Frames while scrolling ${FRAMES * PIXELS_A_FRAME} pixels: median, 95th percentile, longest
                ${ms([0.5, 0.95, 1].map((share) => quantile(gaps, share)))}
The page's processor time: ${(scrolling / FRAMES).toFixed(1)} ms a frame while scrolling, ${(typing / COMMENT.length).toFixed(1)} ms a key in a comment
The server's peak memory: ${megabytes.toFixed(0)} MB`);
  expect.soft(ratio, "times the example's first diff").toBeLessThanOrEqual(2);
  expect.soft(quantile(gaps, 0.95), "95th percentile of frames, in ms").toBeLessThan(34);
  expect.soft(megabytes, "the server's peak memory, in MB").toBeLessThan(100);
});
