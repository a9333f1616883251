// Tests of questions, the agent's fixes, second reviews and a pull request's threads.

import {
  button,
  CART,
  card,
  DIVISION,
  doubleClick,
  expect,
  expectAccessible,
  expectUnder,
  finding,
  GUARDED,
  INJECTION,
  line,
  review,
  saved,
  shop,
  test,
} from "./fixtures";

const answer = (text: string) => ({
  answer: {
    answer: text,
    references: [
      { file: "shop/till.py", line: 20, end_line: null, quote: "till_20 = 20", label: "The till" },
      {
        file: "shop/cart.py",
        line: 2,
        end_line: null,
        quote: "made up entirely",
        label: "Nothing",
      },
    ],
  },
});

test("a thread of questions goes on, and loses no text to a failure, a reload or a delete", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await stage.script("ask", { refusal: "no model is named m" });
  await open();
  await line(page, "return total / len").hover();
  await button(page, "Comment on this line").click();
  await page.keyboard.type("Can this fail?");
  await doubleClick(button(page, "Ask the model instead"));
  const thread = page.getByRole("article");
  await expect(thread.getByRole("alert")).toContainText("no model is named m");
  await expectUnder(thread, line(page, "return total / len"));

  await stage.script("ask", { held: true });
  await doubleClick(button(thread, "Ask again"));
  const box = page.getByRole("textbox", { name: "Question" });
  await box.click();
  await page.keyboard.type("and ");
  await stage.script("ask", answer("An empty cart does [1]."));
  await expect(thread).toContainText(/Can this fail\?.*An empty cart does.*not found/s);
  await page.keyboard.type("do discounts?");
  await saved(page);
  expect(await stage.requests()).toHaveLength(2);

  await page.reload();
  await expect(box).toHaveValue("and do discounts?");
  await stage.script("ask", answer("They do not."));
  await box.press("Control+Enter");
  await page.keyboard.type("fF");
  await expect(thread).toContainText(/An empty cart does.*and do discounts\?.*They do not/s);
  await expect(box).toHaveValue("fF");
  expect((await stage.requests())[2]?.text).toContain("An empty cart does [1].");
  await expectAccessible(page);

  await button(thread, "Delete the thread").click();
  await expect(thread).toHaveCount(0);
  await page.keyboard.press("u");
  await button(thread, "shop/till.py:20").first().click();
  await expect(line(page, "till_20 = 20")).toBeInViewport();
});

test("a comment that became a question comes back, and a held-back finding takes a reason", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  await stage.script("review", review({ ...DIVISION, confidence: 0.1 }));
  await open();
  await button(page, "Comment on the whole change").click();
  await page.keyboard.type("Why now?");
  await button(page, "Ask the model instead").click();
  await expect(page.getByRole("article", { name: /Your comment/ })).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(page.getByRole("article", { name: /Your comment/ })).toContainText("Why now?");

  await button(page, "Start Review").click();
  await page.getByRole("tab", { name: /Findings/ }).click();
  await button(page, "1 held back").click();
  await button(page, /divides by zero/).click();
  await expect(card(page, "divides by zero")).toBeFocused();
  await page.keyboard.type("DNever empty");
  await page.keyboard.press("Escape");
  await expect(card(page, "divides by zero")).toContainText("Reason: Never empty");
});

test("the agent's fix is shown with its check, discarded, brought back and applied", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await stage.script("review", review({ ...DIVISION, replacement: null, confidence: 0.85 }));
  await open("--source", "since-base", "--check", "grep -q max shop/cart.py");
  await button(page, "Start Review").click();
  const division = card(page, "divides by zero");
  await expect(division).toContainText("85% sure");
  const id = await button(division, /^Copy the id/).textContent();
  const edit = { path: "shop/cart.py", search: "    return total / len(prices)", replace: GUARDED };
  const fixes = [{ id, outcome: "fixed", note: "No prices give 0." }];
  await stage.script("fix", { answer: { fixes, edits: [edit], new_files: [] } });
  await stage.script("review", { answer: { ...review().answer, recommendation: "approve" } });
  await doubleClick(button(division, "Have it fixed"));

  const proposal = page.getByRole("region", { name: "The agent's fix" });
  await expect(proposal.locator(".added")).toHaveText(GUARDED);
  await expect(proposal).toContainText(/No prices give 0.*cart\.py passed.*no longer reports/s);
  expect((await stage.requests()).map(({ agent }) => agent)).toEqual(["review", "fix", "review"]);
  await expectAccessible(page);
  await button(proposal, "Discard").click();
  await expect(proposal).toHaveCount(0);
  await page.keyboard.press("u");
  expect(stage.read("shop/cart.py")).toBe(CART);

  await doubleClick(button(proposal, "Apply the patch"));
  await expect(proposal).toContainText("is in the working tree");
  await expectUnder(division, line(page, GUARDED.trim()));
  stage.run("git", "restore", ".");
  await button(page, "Refresh").click();
  await expect(button(proposal, "Apply the patch")).toBeVisible();
});

test("a second review says what is fixed, new and standing, and a dismissal is remembered", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  const doubtful = finding("shop/rates.py", 40, "rate_40 = 400", { confidence: 0.1 });
  await stage.script("review", review(DIVISION, INJECTION, doubtful));
  await open("--source", "since-base", "--profile", "thorough");
  await expect(page.getByLabel("Profile")).toHaveValue("thorough");
  await page.getByLabel("Profile").selectOption("focused");
  await button(page, "Start Review").click();
  await expect(page.getByRole("article")).toHaveCount(2);
  expect(await stage.requests()).toHaveLength(1);

  stage.write({ "shop/cart.py": CART.replace("len(prices)", "(len(prices) or 1)") });
  await button(page, "Refresh").click();
  const total = finding("shop/cart.py", 2, "total = sum(prices)", { message: "None crashes." });
  await stage.script("review", review(INJECTION, total));
  await button(page, "Start Review").click();
  await expect(card(page, "SQL text")).toContainText("still stands");
  await page.getByRole("tab", { name: /Findings/ }).click();
  const rounds = page.getByRole("region", { name: "Since the review before" }).getByRole("button");
  await expect(rounds).toHaveText(["1 fixed", "1 new", "1 standing"]);
  await expect(button(page, /^Send feedback/)).toContainText("2");
  const list = page.getByRole("list", { name: "Findings", exact: true }).getByRole("button");
  await button(page, "1 held back").click();
  await expect(list.last()).toContainText(/rate_40.*10% sure/s);
  await rounds.nth(1).click();
  await expect(list).toHaveText([/None crashes/]);

  await list.click();
  await expect(card(page, "None crashes")).toBeFocused();
  await page.keyboard.type("DPrices are validated");
  await doubleClick(button(page, "Remember for the team"));
  await expect(card(page, "None crashes")).toContainText(/Prices are validated.*Remembered/s);
  expect(stage.read(".junior/learned.yaml")).toContain("reason: Prices are validated");
  await expectAccessible(page);
});

test("a pull request's threads are on their lines, and a resolved one is folded", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  const url = await stage.openPullRequest();
  await stage.script("review", review(DIVISION, INJECTION));
  stage.junior("run", "--pr", url, "--publish", "--no-record");
  await stage.discuss("Is <b>this</b> tested?", "SQL text");
  await open("--pr", url);

  await expectUnder(card(page, "divides by zero"), line(page, "return total / len"));
  const resolved = page.getByRole("article", { name: /Line 7/ });
  await expect(resolved).toContainText("resolved");
  await expect(resolved).not.toContainText("SQL text");
  await resolved.getByText("1 comment").click();
  await expect(resolved).toContainText("SQL text");
  await page.getByText("2 comments on the pull request").click();
  await expect(page.getByRole("article").first()).toContainText("Is <b>this</b> tested?");
  await expectAccessible(page);
});
