// Tests that typed text is never lost or run as a shortcut, and that a double click acts once.

import type { Page } from "@playwright/test";
import {
  button,
  CART,
  card,
  clipboard,
  DIVISION,
  expect,
  file,
  finding,
  INJECTION,
  line,
  review,
  saved,
  shop,
  test,
} from "./fixtures";

const box = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

async function commentOn(page: Page, code: string, text: string) {
  await line(page, code).hover();
  await button(page, "Comment on this line").click();
  await page.keyboard.type(text);
}

test("a comment keeps the keys through its buttons and a refresh", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await open("--source", "since-base");
  await commentOn(page, "total = sum", "Add\nsales tax.");
  await button(page, "Suggest code").click();
  await page.keyboard.type(" * vat");
  await button(page, "Suggest code").click();
  await page.keyboard.type("s");
  const suggestion = box(page, "Suggested code");
  await expect(suggestion).toHaveValue("    total = sum(prices) * vats");

  await suggestion.dispatchEvent("keydown", { key: "Escape", isComposing: true });
  await page.keyboard.press("ArrowLeft");
  stage.write({ "shop/cart.py": `import decimal\n${CART}` });
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await button(page, "Refresh").click();
  await page.keyboard.type("_x v");
  await expect(line(page, "import decimal")).toBeVisible();
  await page.keyboard.type("w");
  await expect(suggestion).toHaveValue("    total = sum(prices) * vat_x vws");
  await expect(suggestion).toBeFocused();

  await button(page, "Remove the suggestion").click();
  await button(page, "Undo").click();
  await button(page, "Done").click();
  await expect(card(page, "sales tax")).toContainText("vat_x vws");
  expect(await card(page, "sales tax").locator("p").innerText()).toBe("Add\nsales tax.");
  await expect(page.getByText("0 viewed")).toBeVisible();
  await expect(page.getByRole("treeitem", { name: /cart/ }).getByTitle("1 comment")).toBeVisible();

  // An editor that was left empty does not come back.
  const answered = page.waitForResponse("**/api/draft");
  await page.keyboard.press("g");
  await answered;
  await page.reload();
  await expect(page.getByRole("article")).toHaveCount(1);
});

test("a finding's editor outlasts a job's end, a filter and the server", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await stage.script("review", review({ ...DIVISION, replacement: null, suggestion: "Check." }));
  const junior = await open();
  await button(page, "Start Review").click();
  await expect(card(page, "divides by zero")).toBeVisible();
  await stage.script("review", { held: true });
  await button(page, "Start Review").click();
  await page.getByRole("tab", { name: "Findings" }).click();
  await page.getByLabel("Filter findings").fill("divides");

  await button(card(page, "divides by zero"), "Edit").click();
  await box(page, "Finding").fill("Empty carts");
  const reworded = { ...DIVISION, message: "This divides by zero when the list is empty." };
  await stage.script("review", review(reworded));
  await expect(box(page, "Replacement")).toBeVisible();
  await page.keyboard.type(" die.");
  await expect(box(page, "Finding")).toHaveValue("Empty carts die.");
  await box(page, "Replacement").fill("    return mean(prices)");
  await saved(page);

  await stage.script("review", { held: true });
  await page.getByRole("tab", { name: "Agents" }).click();
  await button(page, "Start Review").click();
  await expect(page.getByText("Running")).toBeVisible();
  junior.process.kill("SIGKILL");
  await expect(page.getByText("The server stopped while this job ran")).toBeVisible();
  await expect(page.getByText("Running")).toHaveCount(0);
  await page.keyboard.type(" or 0");
  await button(page, "Copy my comments").click();
  await expect.poll(() => clipboard(page)).toMatch(/Empty carts die\..*mean\(prices\) or 0/s);
});

test("a double click acts once, and undo goes back step by step", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  await stage.script("review", { refusal: "busy" });
  await open();
  await page.getByLabel("Model").fill("typed");
  for (const name of ["Claude", "Tour", "Review"]) await page.getByRole("radio", { name }).check();
  await button(page, "Start Review").dblclick();
  await expect(button(page, "Retry")).toBeVisible();
  await stage.script("review", review(DIVISION, INJECTION));
  await button(page, "Retry").dblclick();
  await button(page, "Apply fix").dblclick();
  await expect(page.getByText("Applied to shop/cart.py")).toBeVisible();
  expect((await stage.requests()).map(({ model }) => model)).toEqual(["typed", "typed"]);
  await expect(page.getByText("This diff leaves out uncommitted work")).toBeVisible();

  await button(card(page, "SQL text"), "Dismiss").dblclick();
  for (const text of ["First.", "Second."]) {
    await page.keyboard.type(`g${text}`);
    await page.keyboard.press("Escape");
  }
  await button(card(page, "First."), "Delete").dblclick();
  await button(card(page, "Second."), "Delete").click();
  for (const step of [
    "Delete the comment",
    "Delete the comment",
    "Dismiss the finding",
    "Apply the fix",
  ]) {
    await button(page, `Undo: ${step}`).click();
  }
  await expect(page.getByRole("article")).toContainText(["First.", "Second.", "Apply fix", "SQL"]);
  await expect(button(card(page, "SQL text"), "Dismiss")).toHaveAttribute("aria-pressed", "false");
  expect(stage.read("shop/cart.py")).toBe(CART);
});

test("a drag across both sides and an unfolded line take comments, sent on current lines", async ({
  page,
  stage,
  open,
}) => {
  stage.branch({ "a.py": "" }, { "b.py": "" });
  const body = (middle: string) =>
    Array.from({ length: 40 }, (_, n) => (n === 29 ? middle : `line_${n + 1}()\n`)).join("");
  stage.commit({ "a.py": body("old_one()\nold_two()\n") });
  stage.write({ "a.py": body("new_one()\nnew_two()\n") });
  await stage.script("review", review(finding("a.py", 31, "new_two", { replacement: "newer()" })));
  const junior = await open("--source", "uncommitted");
  const number = (side: string, n: number) =>
    file(page, "a.py").locator(`[data-column-number="${n}"][data-line-type=change-${side}]`);
  const position = { x: 4, y: 8 };
  await number("deletion", 30).dragTo(number("addition", 31), {
    sourcePosition: position,
    targetPosition: position,
  });
  await page.keyboard.type("cThe block.");
  await button(page, "Done").click();
  await expect(card(page, "The block.")).toContainText("lines 30–31, and 2 deleted lines");

  await button(file(page, "a.py"), "Show the lines above").press("Enter");
  await commentOn(page, "line_20()", "Unfolded.");
  await expect(box(page, "Comment")).toHaveValue("Unfolded.");
  await button(page, "Done").click();
  await expect(line(page, "line_9()")).toBeVisible();
  await expect(line(page, "line_2()")).toHaveCount(0);
  await button(page, "Start Review").click();
  await expect(button(page, "Apply fix")).toBeVisible();

  stage.write({ "a.py": `first()\n${body("new_one()\nnew_2()\n")}` });
  await button(page, /^Send feedback/).click();
  const feedback = page.getByRole("region", { name: "Feedback" });
  await expect(feedback).toContainText(
    /a.py:21.*Unfolded.*Those lines replaced:.*old_one.*old_two/s,
  );
  await expect(page.getByRole("dialog")).toContainText("the diff was refreshed");
  const comment = { place: {}, body: "From another tab.", version: 1, tab: "other" };
  await page.request.patch(`${junior.address}api/draft`, {
    data: { comments: { other: comment } },
  });
  await expect(feedback).toContainText("From another tab.");

  // An outdated fix is not drawn as a change of the code that is gone.
  await expect(card(page, "About new_two").locator(".plain")).toHaveText("new_two()");
  await expect(card(page, "About new_two").locator(".removed")).toHaveCount(0);
});
