// Tests of how the diff is shown, searched and chosen.

import { button, CART, expect, file, line, numbered, shop, test } from "./fixtures";

test("the diff is highlighted, split or unified, with context on request", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await open();
  await expect(page.getByRole("treeitem")).toHaveText([
    "shop",
    "cart.py+7",
    "rates.py+1−1",
    "README.md+1−1",
  ]);

  const colour = (word: string) =>
    line(page, "def average")
      .getByText(word, { exact: true })
      .evaluate((token) => getComputedStyle(token).color);
  await expect.poll(() => colour("def")).not.toBe(await colour("average"));
  await expect(line(page, "rate_40 = 400").locator("[data-diff-span]")).toHaveText("400");

  const left = async (text: string) => (await line(page, text).boundingBox())?.x ?? 0;
  expect(await left("A shop with a cart.")).toBe(await left("A shop."));
  await button(page, "Split").click();
  await expect
    .poll(async () => (await left("A shop with a cart.")) - (await left("A shop.")))
    .toBeGreaterThan(200);
  await button(page, "Unified").click();

  await expect(line(page, "rate_30 =")).toHaveCount(0);
  await button(file(page, "shop/rates.py"), "Show the lines above").press("Enter");
  await expect(line(page, "rate_30 =")).toBeVisible();
  await expect(line(page, "rate_2 =")).toHaveCount(0);
  await button(file(page, "shop/rates.py"), "Show the whole file").click();
  await expect(line(page, "rate_2 =")).toBeVisible();
});

test("white space is hidden on request, and the choice outlasts the server", async ({
  page,
  stage,
  open,
}) => {
  stage.branch(
    { "a.py": "run()\n", "b.py": "x = 1\n" },
    { "a.py": "if ready:\n    run()\n", "b.py": "x  =  1\n" },
  );
  await open();
  const added = page.locator("[data-line][data-line-type=change-addition]");
  await expect(added).toHaveCount(3);
  const answered = page.waitForResponse("**/api/preferences");
  await button(page, "Hide white space").click();
  await answered;
  await open();
  await expect(added).toHaveText(["if ready:"]);
  await expect(file(page, "b.py")).toContainText("Only white space changed.");
});

test("search and the tree reach files that are far out of sight", async ({ page, stage, open }) => {
  const files = Array.from({ length: 150 }, (_, n) => [
    `src/f${100 + n}.py`,
    numbered(`v${n}`, 40),
  ]);
  stage.branch({ "README.md": "A shop.\n" }, Object.fromEntries(files));
  await open();
  await page.getByLabel("Filter files").fill("f249");
  await page.getByRole("treeitem", { name: /f249/ }).click();
  await expect(line(page, "v149_1 =")).toBeInViewport();
  expect(await page.locator("[data-line]").count()).toBeLessThan(400);

  await page.getByLabel("Filter files").fill("");
  await button(page, "Search the diff").click();
  await page.keyboard.type("v70_33 =");
  await expect(line(page, "v70_33 =")).toBeInViewport();
  await expect(page.getByRole("treeitem", { selected: true })).toContainText("f170.py");
});

test("a viewed mark lasts until its file changes, which the page notices", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await open("--source", "since-base");
  const mark = (path: string) => file(page, path).getByLabel("Viewed");
  for (const path of ["shop/cart.py", "README.md"]) {
    const answered = page.waitForResponse("**/api/draft");
    await mark(path).check();
    await answered;
  }
  await expect(line(page, "def average")).toHaveCount(0);
  await open("--source", "since-base");
  await expect(page.getByText("2 viewed")).toBeVisible();

  stage.write({ "shop/cart.py": `import decimal\n${CART}` });
  await expect(page.getByText("The files have changed")).toBeVisible();
  await button(page, "Refresh").click();
  await expect(line(page, "import decimal")).toBeVisible();
  await expect(mark("shop/cart.py")).not.toBeChecked();
  await expect(mark("README.md")).toBeChecked();
  await expect(page.getByText("The files have changed")).toBeHidden();
});

test("another diff type can be chosen, and a wrong base is explained", {
  tag: "@chromium-only",
}, async ({ page, stage, open }) => {
  shop(stage);
  stage.write({ "notes.txt": "to do\n" });
  await open();
  await button(page, /^Branch/).click();
  await page.getByLabel("Base branch or commit").fill("mian");
  await button(page, "Show the diff").click();
  await expect(page.getByRole("alert")).toContainText("Did you mean main?");

  await page.getByRole("radio", { name: /^Uncommitted/ }).check();
  await button(page, "Show the diff").click();
  await expect(page.getByRole("treeitem")).toHaveText(["notes.txt+1"]);

  await button(page, /^Uncommitted/).click();
  await page.getByRole("radio", { name: /^Staged/ }).check();
  await button(page, "Show the diff").click();
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible();
  await expect(page.locator("diffs-container")).toHaveCount(0);
  await expect(button(page, "Start Review")).toBeDisabled();
});

test("binary, empty, renamed, large and huge files each say what they are", async ({
  page,
  stage,
  open,
}) => {
  stage.commit({ "old.txt": numbered("kept", 5) });
  stage.run("git", "mv", "old.txt", "e-moved.txt");
  stage.write({
    "a.bin": new Uint8Array([0, 1, 2]),
    "b-empty.txt": "",
    "c-huge.txt": "x".repeat(8_100_000),
    "f-large.txt": numbered("large", 10_001),
  });
  await open();
  await expect(file(page, "a.bin")).toContainText("This is a binary file");
  await expect(file(page, "b-empty.txt")).toContainText("This file is empty.");
  await expect(file(page, "c-huge.txt")).toContainText("too large to show (8.1 MB)");
  await expect(file(page, "e-moved.txt")).toContainText("renamed, and its content is the same");
  await expect(page.getByText("This is a binary file")).toBeVisible();
  await button(page, "Load the diff").click();
  await expect(line(page, "large_1 =")).toBeVisible();
});
