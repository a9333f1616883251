// Tests of keyboard use, accessibility, and that other sites cannot reach the server.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  button,
  card,
  DIVISION,
  expect,
  expectAccessible,
  file,
  finding,
  GUARDED,
  INJECTION,
  line,
  numbered,
  review,
  saved,
  shop,
  TOUR,
  test,
} from "./fixtures";

test("a whole review can be done from the keyboard", async ({ page, stage, open }) => {
  shop(stage);
  await stage.script("review", review(DIVISION, INJECTION));
  const junior = await open();
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const current = page.getByRole("treeitem", { selected: true });

  await press("?");
  await expect(page.getByRole("dialog")).toContainText("Next and previous finding");
  await press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(button(page, "Start Review")).toBeEnabled();
  await press("1");
  await expect(page.getByRole("tab", { name: "Agents" })).toBeFocused();
  await press("Tab", "Tab", "Tab", "Enter");
  await expect(page.getByRole("article")).toHaveCount(2);

  await press("Escape", "n");
  await expect(card(page, "divides by zero")).toBeFocused();
  await press("F");
  await expect(card(page, "Applied to the working tree")).toBeVisible();
  expect(stage.read("shop/cart.py")).toContain(GUARDED);
  await press("n");
  await expect(card(page, "SQL text")).toBeFocused();
  await press("d");
  await expect(button(card(page, "SQL text"), "Dismiss")).toHaveAttribute("aria-pressed", "true");
  await press("a", "e");
  await expect(page.getByRole("textbox", { name: "Finding", exact: true })).toBeFocused();
  await page.keyboard.type(" Bind it.");
  await press("Control+Enter", "j");
  await expect(current).toContainText("rates.py");

  await press("ArrowDown", "ArrowDown", "Shift+ArrowDown", "c");
  await expect(page.getByRole("textbox", { name: "Comment", exact: true })).toBeFocused();
  await page.keyboard.type("Just these two, with j and k in them.");
  await press("Escape", "v");
  await expect(file(page, "shop/rates.py").getByLabel("Viewed")).toBeChecked();
  await press("k", "x");
  await expect(line(page, "def average")).toHaveCount(0);

  await press("t");
  await expect(page.getByLabel("Filter files")).toBeFocused();
  await press("Tab", "End", "Enter");
  await expect(current).toContainText("README.md");

  await press("S");
  const send = button(page.getByRole("dialog"), "Send feedback");
  await expect(send).toBeEnabled();
  await press("Tab", "Tab", "Tab", "Tab");
  await expect(send).toBeFocused();
  await press("Enter");
  const { stdout } = await junior.ended;
  expect(stdout).toMatch(/cart.py:7.*SQL text\. Bind it\..*rates.py:38-39.*with j and k in them/s);
  expect(stdout).not.toContain("divides by zero");
});

test("the focus goes with the keys from one finding to the next, however far", async ({
  page,
  stage,
  open,
}) => {
  const names = ["a", "b", "c"];
  const files = names.map((name) => [`${name}.py`, numbered(name, 300)]);
  stage.branch({ "README.md": "A shop.\n" }, Object.fromEntries(files));
  const findings = names.map((name) => finding(`${name}.py`, 150, `${name}_150 = 150`));
  await stage.script("review", review(...findings));
  stage.junior("run");
  await open("last");
  await expect(page.getByRole("list", { name: "Findings" }).getByRole("button")).toHaveCount(3);
  for (const [key, name] of ["na", "nb", "nc", "na", "pc"]) {
    await page.keyboard.press(key ?? "");
    await expect(card(page, `${name}_150`)).toBeFocused();
    await expect(card(page, `${name}_150`)).toBeInViewport();
  }
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds no serious fault in the ${colorScheme} page, wide or narrow`, {
    tag: "@chromium-only",
  }, async ({ page, stage, open }) => {
    shop(stage);
    const others = ["medium", "low"].map((severity, n) =>
      finding("shop/rates.py", 41 + n, `rate_4${n + 1} = `, { severity }),
    );
    await stage.script("review", review(DIVISION, INJECTION, ...others));
    await stage.script("tour", TOUR);
    stage.junior("tour");
    await page.emulateMedia({ colorScheme });
    await open();
    await button(page, "Show").click();
    await button(page, "Start Review").click();
    await button(card(page, "SQL text"), "Dismiss").click();
    await line(page, "def average").hover();
    await button(page, "Comment on this line").click();
    await page.getByRole("textbox", { name: "Comment", exact: true }).fill("A comment.");
    await saved(page);
    await expectAccessible(page);

    await page.keyboard.press("Escape");
    for (const keys of [["2", "s", "/"], ["3"], ["]"], ["]", "]"], ["?"], ["b"], ["S"]]) {
      for (const key of keys) await page.keyboard.press(key);
      await expectAccessible(page);
      await page.keyboard.press("Escape");
      await expect(page.getByRole("dialog")).toHaveCount(0);
    }

    await page.setViewportSize({ width: 390, height: 800 });
    await button(page, "Files").click();
    await page.getByRole("treeitem", { name: /cart/ }).click();
    await expect(page.getByRole("tree")).toHaveCount(0);
    await expect(button(page, /^Send feedback/)).toBeInViewport({ ratio: 1 });
    await expectAccessible(page);
  });
}

test("another web page can neither read nor start anything, even with the address", async ({
  page,
  stage,
}) => {
  shop(stage);
  const { address } = await stage.ui();
  const other = createServer((_request, response) => response.end("<title>Other</title>"));
  await once(other.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);
  other.close();

  const outcomes = await page.evaluate(async (address) => {
    const body = JSON.stringify({ agent: "review" });
    const tries = await Promise.allSettled([
      fetch(`${address}api/change`),
      fetch(`${address}api/runs`, {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      }),
      fetch(`${address}api/runs`, { method: "POST", body, mode: "no-cors" }),
    ]);
    const frame = Object.assign(document.createElement("iframe"), { src: address });
    await new Promise((loaded) =>
      document.body.appendChild(frame).addEventListener("load", loaded),
    );
    return tries.map(({ status }) => status);
  }, address);

  expect(outcomes).toEqual(["rejected", "rejected", "rejected"]);
  await expect(page.frameLocator("iframe").locator("#root")).toHaveCount(0);
  expect(await (await fetch(`${address}api/runs`)).json()).toEqual([]);
});
