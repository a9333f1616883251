// Tests of writing, saving and sending comments.

import type { Page } from "@playwright/test";
import {
  button,
  card,
  clipboard,
  expect,
  expectUnder,
  file,
  line,
  numbered,
  saved,
  shop,
  test,
} from "./fixtures";

const editor = (page: Page) => page.getByRole("textbox", { name: "Comment", exact: true });

async function commentOn(page: Page, code: string, text: string) {
  await line(page, code).hover();
  await button(page, "Comment on this line").click();
  await expect(editor(page)).toBeFocused();
  await page.keyboard.type(text);
}

test("comments go on a line, a range, a file and the whole, and come out on stdout", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  const junior = await open();
  await commentOn(page, "A shop.", "Keep this sentence.");
  await button(page, "Done").click();
  await expectUnder(card(page, "Keep this sentence."), line(page, "A shop."));

  const number = (n: number) => file(page, "shop/cart.py").locator(`[data-column-number="${n}"]`);
  await number(2).click({ position: { x: 4, y: 8 } });
  await number(3).click({ position: { x: 4, y: 8 }, modifiers: ["Shift"] });
  await page.keyboard.press("c");
  await editor(page).fill("Use the library.");
  await button(page, "Suggest code").click();
  await expect(page.getByLabel("Suggested code")).toHaveValue(/total = sum.*\n.*return total/);
  await page.getByLabel("Suggested code").fill("    return mean(prices)");

  await button(file(page, "shop/cart.py"), "Comment on this file").click();
  await expect(editor(page)).toHaveValue("");
  await editor(page).fill("Split this file.");
  await button(page, "Comment on the whole change").click();
  await expect(editor(page)).toHaveValue("");
  await editor(page).fill("Add tests.");

  await button(page, /^Send feedback/).click();
  await expect(page.getByRole("region", { name: "Feedback" })).toContainText("4 notes");
  await button(page, "Copy").click();
  await expect.poll(() => clipboard(page)).toContain("Add tests.");
  const copied = await clipboard(page);
  await button(page.getByRole("dialog"), "Send feedback").click();
  await expect(page.getByRole("heading", { name: "Feedback sent" })).toBeVisible();

  const { status, stdout } = await junior.ended;
  expect([status, stdout]).toEqual([1, copied]);
  expect(stdout.match(/^## .*/gm)).toEqual([
    "## The whole change",
    "## `shop/cart.py`",
    "## `shop/cart.py:2-3`",
    "## `README.md:1`, before the change",
  ]);
  expect(stdout).toContain("    return mean(prices)");
});

test("the comment button follows the pointer after a comment, and after a jump", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await open();
  await commentOn(page, "def average", "The first.");
  await button(page, "Done").click();
  await commentOn(page, "def find", "The second.");
  await expectUnder(card(page, "The second."), line(page, "def find"));

  await page.getByRole("tab", { name: "Findings" }).click();
  await button(page, /The first/).click();
  await expect(page.locator("[data-line][data-selected-line]")).toContainText("def average");
  await file(page, "shop/cart.py").locator('[data-column-number="3"]').hover();
  await button(page, "Comment on this line").click();
  await editor(page).fill("The third.");
  await expectUnder(card(page, "The third."), line(page, "return total"));
});

test("what is typed goes to the comment, though its editor is out of sight", async ({
  page,
  stage,
  open,
}) => {
  stage.branch(
    { "README.md": "A shop.\n" },
    { "a.py": numbered("a", 30), "b.py": numbered("b", 600) },
  );
  await open();
  await expect(line(page, "a_1 =")).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.type("cSave");
  await expect(editor(page)).toBeFocused();
  await page.locator("#diff").evaluate((diff) => diff.scrollTo(0, diff.scrollHeight));
  await expect(editor(page)).toHaveCount(0);
  await page.keyboard.type("s a view.");
  await expect(editor(page)).toHaveValue("Saves a view.");
  await expect(editor(page)).toBeInViewport();
  await expect(page.getByText("0 viewed")).toBeVisible();
});

test("a reload, a closed tab and a killed server lose no comment", async ({
  page,
  context,
  stage,
  open,
}) => {
  shop(stage);
  const junior = await open();
  await commentOn(page, "def average", "Typed before a reload.");
  await page.reload();
  await expect(card(page, "Typed before a reload.")).toBeVisible();

  const other = await context.newPage();
  await other.goto(junior.address);
  await commentOn(other, "def find", "Typed before closing.");
  await other.close({ runBeforeUnload: true });
  await expect(card(page, "Typed before closing.")).toBeVisible();

  await commentOn(page, "rate_40 = 400", "Typed before the kill.");
  await saved(page);
  junior.process.kill("SIGKILL");
  await expect(page.getByRole("alert")).toContainText("The server has stopped");
  await page.keyboard.type(" And after.");
  await button(page, "Copy my comments").click();
  await expect.poll(() => clipboard(page)).toContain("Typed before the kill. And after.");

  page.on("dialog", (dialog) => dialog.accept());
  await open();
  await expect(page.getByRole("article")).toContainText(["a reload.", "closing.", "the kill."]);
});

test("two tabs see each other's work, and both hear of the end", { tag: "@chromium-only" }, async ({
  page,
  context,
  stage,
  open,
}) => {
  shop(stage);
  const junior = await open();
  const other = await context.newPage();
  await other.goto(junior.address);
  await commentOn(page, "def average", "From the first.");
  await expect(card(other, "From the first.")).toBeVisible();
  await commentOn(other, "def find", "From the second.");
  await expect(card(page, "From the second.")).toBeVisible();
  await page.keyboard.type(" Still typing.");
  await expect(card(other, "From the first. Still typing.")).toBeVisible();

  await button(card(page, "From the second."), "Delete").click();
  await expect(card(other, "From the second.")).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(other.getByRole("article")).toHaveCount(2);

  // With comments unsent, approving shows them first.
  await button(page, "Approve").click();
  await button(page.getByRole("dialog"), "Approve").click();
  await expect(other.getByRole("heading", { name: "Approved" })).toBeVisible();
  expect(await junior.ended).toEqual({ status: 0, stdout: "" });
});

test("a pull request is opened by its address, and comments are posted to it", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  const url = await stage.openPullRequest();
  stage.run("git", "switch", "--quiet", "main");
  await open();
  await button(page, "Choose another diff").click();
  await page.getByRole("radio", { name: /^Pull request/ }).check();
  await page.getByLabel("Address or number").fill(url);
  await button(page, "Show the diff").click();

  await expect(page.getByRole("banner").getByRole("link")).toHaveAttribute("href", url);
  await commentOn(page, "def find", "Bind the name.");
  await button(page, /^Send feedback/).click();
  await button(page, "Post to the pull request").click();
  await expect(page.getByRole("dialog").getByRole("status")).toContainText(url);
  expect(await stage.comments()).toContainEqual({
    line: 6,
    body: expect.stringContaining("Bind the name."),
  });
});
