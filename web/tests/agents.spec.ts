// Tests of starting agents, and of the list of runs.

import type { Page } from "@playwright/test";
import { button, card, DIVISION, expect, review, shop, test } from "./fixtures";

const QUOTE = "return total / len(prices)";

const CLAUDE = {
  findings: [
    {
      severity: "important",
      file: "shop/cart.py",
      line: 3,
      end_line: 3,
      quote: QUOTE,
      description: "An empty list of prices divides by zero.",
      reasoning: "Nothing checks the length.",
    },
  ],
  summary: { important: 1, nit: 0, pre_existing: 0 },
};

const CODEX = {
  findings: [
    {
      title: "[P0] Division by zero",
      body: "This divides by zero when the list of prices is empty.",
      confidence_score: 0.9,
      priority: 0,
      quote: QUOTE,
      code_location: { absolute_file_path: "shop/cart.py", line_range: { start: 3, end: 3 } },
    },
  ],
  overall_correctness: "patch is incorrect",
  overall_explanation: "An empty cart crashes.",
  overall_confidence_score: 0.9,
};

const job = (page: Page, name: string) => page.getByRole("listitem", { name, exact: true });

test("the real Claude Code and Codex run side by side, and agree as one finding", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  await stage.installAgents();
  await stage.script("claude", { read: "shop/till.py", held: true });
  await stage.script("codex", { held: true });
  await open();

  await page.getByRole("radio", { name: "Claude" }).check();
  await page.getByLabel("Model").fill("opus");
  await page.getByLabel("Effort").selectOption("low");
  await expect(page.getByLabel("Fast mode")).toHaveCount(0);
  await button(page, "Start Claude").click();
  await page.getByRole("radio", { name: "Codex" }).check();
  await page.getByLabel("Effort").selectOption("high");
  await page.getByLabel("Fast mode").check();
  await button(page, "Start Codex").click();

  const [claude, codex] = [job(page, "Claude"), job(page, "Codex")];
  const slowly = { timeout: 90_000 };
  await expect(claude.getByRole("log")).toContainText("reading shop/till.py", slowly);
  const asked = (agent: string) => expect.objectContaining({ agent });
  await expect
    .poll(stage.requests, slowly)
    .toEqual(expect.arrayContaining([asked("claude"), asked("codex")]));
  for (const running of [claude, codex]) await expect(running).toContainText("Running");

  await stage.script("claude", { answer: CLAUDE });
  await stage.script("codex", { answer: CODEX });
  await expect(claude).toContainText(/Done.*\d+ s · [\d,]+ tokens · <?\$/, slowly);
  await expect(codex).toContainText("Done", slowly);
  await expect(page.getByRole("article")).toHaveText([/Critical.*2 agree/]);

  const sent = await stage.requests();
  for (const [agent, run, effort, words] of [
    ["claude", claude, "low", /claude .*--model.opus.*--effort.low/],
    ["codex", codex, "high", /codex .*service_tier/],
  ] as const) {
    const request = sent.find((request) => request.agent === agent);
    await run.getByText("What was sent").click();
    await expect(run.getByRole("region", { name: "Command" })).toContainText(words);
    const message = await run.getByRole("region", { name: "Message" }).textContent();
    expect([request?.effort, request?.text]).toEqual([
      effort,
      expect.stringContaining(`${message?.trim()}`),
    ]);
  }

  await stage.script("claude", { held: true });
  await page.getByRole("radio", { name: "Claude" }).check();
  await button(page, "Start Claude").click();
  await expect
    .poll(async () => (await stage.requests()).length, slowly)
    .toBeGreaterThan(sent.length);
  await button(page, "Cancel").click();
  await expect(claude.first()).toContainText("Cancelled");
});

test("a failed job shows why with its log, and what is not ready says why", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  await stage.script("review", { refusal: "no model is named m" });
  await open();
  await button(page, "Start Review").click();
  await expect(job(page, "Review").getByRole("alert")).toContainText("no model is named m");
  await expect(job(page, "Review").getByRole("log")).toContainText("collecting the change");

  await page.getByLabel("Harness").selectOption("command");
  await expect(page.getByRole("form")).toContainText("llm.command");
  await expect(button(page, "Start Review")).toBeDisabled();
});

test("a run from the terminal is listed, and can be shown and hidden", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  await stage.script("review", review(DIVISION));
  await open();
  stage.junior("run", "--exclude", "README.md");
  const earlier = page.getByRole("list", { name: "Earlier runs" });
  await button(earlier, "Show").click();
  await expect(card(page, "divides by zero")).toBeVisible();
  await expect(earlier).toContainText("1 file not reviewed");
  await button(earlier, "Hide").click();
  await expect(page.getByRole("article")).toHaveCount(0);
});
