// Tests of findings, their fixes and the tour.

import {
  button,
  CART,
  card,
  clipboard,
  DIVISION,
  expect,
  expectUnder,
  file,
  finding,
  GUARDED,
  INJECTION,
  line,
  review,
  saved,
  shop,
  TOUR,
  test,
} from "./fixtures";

test("findings sit on their lines, and are kept, edited, dismissed and filtered", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  const outside = finding("shop/rates.py", 5, "rate_5 = 5");
  const elsewhere = finding("shop/till.py", 20, "till_20 = 20", { severity: "low" });
  const general = finding(null, null, null, { message: "Nothing is tested." });
  await stage.script("review", review(DIVISION, INJECTION, outside, elsewhere, general));
  stage.junior("run");
  const junior = await open("last");

  const [division, injection] = [card(page, "divides by zero"), card(page, "SQL text")];
  await expect(division).toContainText(/High.*Review.*line 3 · moved/);
  await expectUnder(division, line(page, "return total / len"));
  await expect(card(page, "Nothing is tested.")).toContainText("whole change");
  await expect(page.getByRole("treeitem", { name: /cart/ }).getByTitle("2 findings")).toBeVisible();

  await button(division, "Edit").click();
  await page.getByRole("textbox", { name: "Finding", exact: true }).fill("An empty cart crashes.");
  await saved(page);
  await button(page, "Done").click();
  await button(card(page, "An empty cart crashes."), "Copy as Markdown").click();
  await expect
    .poll(() => clipboard(page))
    .toMatch(/^## `shop\/cart.py:3` \(high; Review\).*cart crashes/s);
  await button(injection, "Dismiss").click();

  const list = page.getByRole("list", { name: "Findings" }).getByRole("button");
  for (const code of ["rate_5 = 5", "till_20 = 20"]) {
    await list.filter({ hasText: code }).click();
    await expectUnder(card(page, code), line(page, code));
    await expect(card(page, code)).toBeInViewport();
  }
  await expect(file(page, "shop/till.py")).toContainText("not in this change");
  await button(card(page, "till_20"), "Keep").click();

  await button(page, "2 medium").click();
  await expect(list).toHaveCount(3);
  await button(page, "1 dismissed").click();
  await expect(list).toHaveCount(2);
  await page.getByLabel("Filter findings").fill("cart crashes");
  await expect(list).toHaveText([/Kept/]);

  await button(page, /^Send feedback/).click();
  await page.getByLabel("Include 2 findings").uncheck();
  await button(page.getByRole("dialog"), "Send feedback").click();
  const { stdout } = await junior.ended;
  expect(stdout.match(/^## `\S+`/gm)).toEqual(["## `shop/cart.py:3`", "## `shop/till.py:20`"]);
});

test("a fix is applied with one click and undone, but not over other code", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await stage.script("review", review(DIVISION));
  await open("--source", "since-base");
  await button(page, "Start Review").click();
  await expect(card(page, "Suggested fix").locator("mark")).toContainText(["max("]);
  await button(page, "Apply fix").click();
  await expectUnder(card(page, "Applied to the working tree"), line(page, GUARDED.trim()));
  expect(stage.read("shop/cart.py")).toContain(GUARDED);

  await button(page, "Undo").click();
  await expect(button(page, "Apply fix")).toBeVisible();
  expect(stage.read("shop/cart.py")).toBe(CART);

  const edited = CART.replace("total /", "total //");
  stage.write({ "shop/cart.py": edited });
  await button(page, "Apply fix").click();
  await expect(page.getByText("is no longer what was reviewed")).toBeVisible();
  expect(stage.read("shop/cart.py")).toBe(edited);
  await button(page, "Refresh").click();
  await expect(card(page, "divides by zero")).toContainText("outdated");
});

test("the tour goes stop by stop with the diff following, and its ticks are saved", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await stage.script("tour", TOUR);
  await open();
  await page.getByRole("tab", { name: "Tour" }).click();
  await button(page, "Make a tour").click();
  await button(page, "Start Tour").click();
  await button(page, "Take the tour").click();
  const panel = page.getByRole("tabpanel");
  await expect(panel).toContainText(/A cart for the shop.*No cart\..*Warning: One rate changes/s);

  const picked = page.locator("[data-line][data-selected-line]");
  await button(panel, "Begin").click();
  await expect(picked).toHaveText("rate_40 = 400");
  await button(panel, "Next").click();
  await expect(picked).toHaveText("till_20 = 20");
  await expect(picked).toBeInViewport();
  await button(panel, "Next").click();
  await expect(panel).toContainText(/did not visit.*shop\/cart\.py/s);
  const answered = page.waitForResponse("**/api/draft");
  await page.getByLabel("Does an empty cart work?").check();
  await answered;

  await open();
  await expect(panel).toContainText("Overview");
  for (const name of ["Begin", "Next", "Next"]) await button(panel, name).click();
  await expect(page.getByLabel("Does an empty cart work?")).toBeChecked();
  await button(panel, "Stop 2").click();
  await expect(panel.getByRole("heading")).toHaveText("The till");
});

test("markup in a file, a name, a finding, a log or a comment is shown as text", async ({
  page,
  stage,
  open,
}) => {
  const markup = "<img src=x onerror=document.title=1><marquee>";
  const name = `${markup}.html`;
  stage.branch({ "README.md": "A shop.\n" }, { [name]: `${markup}\nsafe\u202eevil\n` });
  const message = `${markup} ![chart](x.png) [link](javascript:void(0))`;
  const rest = { message, suggestion: markup, replacement: `${markup}!` };
  await stage.script("review", { read: name, ...review(finding(name, 1, markup, rest)) });
  await open();
  await button(page, "Start Review").click();

  await expect(card(page, "[image: chart] link")).toContainText(markup);
  await expect(page.getByRole("treeitem")).toContainText(name);
  await expect(file(page, name).locator("[data-line]")).toHaveText([markup, "safe‹U+202E›evil"]);
  await expect(page.getByRole("log")).toContainText(`reading ${name}`);
  await button(page, "Comment on this file").click();
  await page.getByRole("textbox", { name: "Comment", exact: true }).fill(`Mine: ${markup}`);
  await button(page, "Done").click();
  await expect(card(page, `Mine: ${markup}`)).toBeVisible();
  await page.getByText("What was sent").click();
  await expect(page.getByRole("region", { name: "Message" })).toContainText(markup);
  await expect(page.locator("img, marquee, a")).toHaveCount(0);
  await expect(page).toHaveTitle("feature · junior");
});
