// Tests that keyboard shortcuts act on what is in view, and of the page in a narrow window.

import {
  button,
  card,
  expect,
  file,
  finding,
  line,
  numbered,
  review,
  shop,
  TOUR,
  test,
} from "./fixtures";

test("the cursor follows a search, a scroll and a change of diff", async ({
  page,
  stage,
  open,
}) => {
  const names = ["a", "b", "c", "d"];
  const files = Object.fromEntries(names.map((name) => [`${name}.py`, numbered(name, 60)]));
  stage.branch({ "README.md": "A shop.\n" }, { ...files, "e.txt": numbered("large", 10_001) });
  const findings = names.map((name) => finding(`${name}.py`, 2, `${name}_2 = 2`));
  await stage.script("review", review(...findings));
  await open("--source", "branch", "--exclude", "e.txt");
  await button(page, "Start Review").click();
  await expect(card(page, "a_2")).toBeVisible();
  const current = page.getByRole("treeitem", { selected: true });
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await press("n", "/");
  await page.keyboard.type("c_3 =");
  await expect(line(page, "c_3 =")).toBeInViewport();
  await press("Escape");
  await page.keyboard.type("cA needle.");
  await press("Escape");
  await expect(card(page, "A needle.")).toHaveAccessibleName("Your comment, Line 3");
  await expect(line(page, "c_3 =")).toBeInViewport();

  await press("/");
  await page.keyboard.type("b_1 =");
  await expect(line(page, "b_1 =")).toBeInViewport();
  await press("Enter", "Escape", "v");
  await expect(file(page, "b.py").getByLabel("Viewed")).toBeChecked();
  await press("u", "n");
  await expect(card(page, "b_2")).toBeFocused();

  // Once the finding has scrolled out of view, the keys no longer act on it.
  await expect(async () => {
    await press("PageDown");
    await expect(current).not.toContainText("b.py", { timeout: 500 });
  }).toPass();
  await press("d");
  await expect(page.getByText("Go to a finding first")).toBeVisible();
  await page.getByRole("treeitem", { name: /^added d\.py/ }).click();

  stage.write({ "a.py": numbered("a", 200) });
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await button(page, "Show uncommitted work").click();
  await expect(button(page, /^Since base/)).toBeVisible();
  await expect(line(page, "d_1 =")).toBeInViewport();
  await press("v");
  await expect(file(page, "d.py").getByLabel("Viewed")).toBeChecked();

  await press("/");
  await page.keyboard.type("needle");
  await expect(page.getByText("The search leaves out 1 large diff.")).toBeVisible();
  await button(page, "c.py:3").click();
  await expect(card(page, "A needle.")).toBeInViewport();
});

test("a narrow page does not scroll sideways, and its panels give way", async ({
  page,
  stage,
  open,
}) => {
  shop(stage);
  await page.setViewportSize({ width: 390, height: 800 });
  await open();
  const panel = page.getByRole("tabpanel");
  await page.keyboard.press("1");
  for (const title of ["The older tour", "The newer tour"]) {
    await stage.script("tour", { answer: { ...TOUR.answer, title } });
    await page.getByRole("radio", { name: "Tour" }).check();
    await button(page, "Start Tour").click();
    await expect(panel).toContainText(title);
  }
  await button(page, "Take the tour").last().click();
  await expect(panel.getByRole("heading").first()).toHaveText("The older tour");

  await page.keyboard.press("Escape");
  await expect(panel).toHaveCount(0);
  await page.keyboard.type("2gIn front.");
  await expect(panel).toHaveCount(0);
  await expect(page.getByRole("textbox", { name: "Comment", exact: true })).toHaveValue(
    "In front.",
  );
  for (const width of [320, 390, 690]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await expect(button(page, /^Send feedback/)).toBeInViewport({ ratio: 1 });
    await expect(button(page, "Agents, findings and tour")).toBeInViewport({ ratio: 1 });
  }
});
