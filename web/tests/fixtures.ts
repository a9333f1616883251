// Shared test fixtures: the stage, a small change, a model's answers, and element locators.

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { type Junior, Stage } from "./stage";

export { expect };

interface Fixtures {
  stage: Stage;
  /** Starts `junior ui` with these arguments, and goes to its page. */
  open: (...args: string[]) => Promise<Junior>;
}

/**
 * Makes React notice text that Playwright fills in under Firefox. Playwright assigns the field's
 * value, and React reports no change unless the value is set through the browser's native setter.
 */
function showFilledTextToReact() {
  const refill = ({ target: field, isTrusted }: Event) => {
    const isField = field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement;
    if (isTrusted || !isField) return;
    const { value } = field;
    field.value = `${value} `;
    Reflect.set(Object.getPrototypeOf(field), "value", value, field);
  };
  addEventListener("input", refill, { capture: true });
}

const isFirefox = (page: Page) => page.context().browser()?.browserType().name() === "firefox";

/** Double-clicks, except in Firefox, which may see two single clicks on a busy machine. */
export const doubleClick = (control: Locator) =>
  isFirefox(control.page()) ? control.click() : control.dblclick();

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the pattern to find what it needs
  stage: async ({}, use) => {
    const stage = await Stage.start();
    await use(stage);
    await stage.stop();
  },
  // Every test also checks that the page throws no error, obeys its content security policy, and
  // sends requests only to its own server.
  open: async ({ stage, page, context, browserName }, use) => {
    if (browserName === "firefox") await context.addInitScript(showFilledTextToReact);
    const faults: string[] = [];
    const addresses: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (message) => {
      const isRefusal = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !isRefusal) faults.push(message.text());
    });
    context.on("request", (request) => {
      if (!addresses.some((ours) => request.url().startsWith(ours))) faults.push(request.url());
    });
    await use(async (...args) => {
      const junior = await stage.ui(...args);
      addresses.push(junior.address);
      await page.goto(junior.address);
      await expect(page.getByRole("region", { name: "Diff" })).toBeVisible();
      return junior;
    });
    await context.close();
    expect(faults).toEqual([]);
  },
});

export const numbered = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${name}_${index + 1} = ${index + 1}\n`).join("");

export const CART = `def average(prices):
    total = sum(prices)
    return total / len(prices)


def find(db, name):
    return db.execute("select * from items where name = '" + name + "'")
`;

export const GUARDED = "    return total / max(len(prices), 1)";

/** Commits a small change: two files in `shop/` and the README. `shop/till.py` stays unchanged. */
export function shop(stage: Stage) {
  const rates = numbered("rate", 80);
  stage.branch(
    { "README.md": "A shop.\n", "shop/rates.py": rates, "shop/till.py": numbered("till", 30) },
    {
      "README.md": "A shop with a cart.\n",
      "shop/cart.py": CART,
      "shop/rates.py": rates.replace("rate_40 = 40", "rate_40 = 400"),
    },
  );
}

export function finding(path: string | null, line: number | null, quote: string | null, rest = {}) {
  const place = { file_path: path, line_number: line, quote };
  return { ...place, category: "bug", severity: "medium", message: `About ${quote}.`, ...rest };
}

export const review = (...comments: unknown[]) => ({
  answer: { summary: "The cart has faults.", recommendation: "request_changes", comments },
});

export const DIVISION = finding("shop/cart.py", 1, "return total / len(prices)", {
  severity: "high",
  message: "An empty list divides by zero.",
  replacement: GUARDED,
});

export const INJECTION = finding("shop/cart.py", 7, "return db.execute(", {
  severity: "critical",
  category: "security",
  message: "The name is pasted into the SQL text.",
});

const stop = (title: string, file: string, line: number, quote: string) => ({
  title,
  gist: `${title} in a sentence.`,
  detail: "> [!NOTE]\n> More on it.",
  transition: "",
  anchors: [{ file, line, end_line: line, quote, label: `Where ${title.toLowerCase()} is` }],
});

export const TOUR = {
  answer: {
    title: "A cart for the shop",
    greeting: "Welcome.",
    intent: "Let customers collect items.",
    before: "No cart.",
    after: "A cart.",
    key_takeaways: [{ text: "One rate changes.", severity: "warning" }],
    stops: [
      stop("The rate", "shop/rates.py", 40, "rate_40 = 400"),
      stop("The till", "shop/till.py", 20, "till_20 = 20"),
    ],
    qa_checklist: [{ question: "Does an empty cart work?", stop_indices: [1] }],
  },
};

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });

export const file = (page: Page, path: string) =>
  page.locator("diffs-container").filter({ has: page.getByTitle(path, { exact: true }) });

export const line = (page: Page, text: string) => page.locator("[data-line]", { hasText: text });

export const card = (page: Page, text: string) =>
  page.getByRole("article").filter({ hasText: text });

export const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

export async function saved(page: Page) {
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
}

/** Checks that the note is drawn directly under this line. */
export async function expectUnder(note: Locator, code: Locator) {
  await expect(async () => {
    const [below, above] = [await note.boundingBox(), await code.boundingBox()];
    const gap = (below?.y ?? Number.NaN) - (above?.y ?? 0) - (above?.height ?? 0);
    expect(gap).toBeGreaterThanOrEqual(0);
    expect(gap).toBeLessThan(20);
  }).toPass({ timeout: 30_000 });
}

/**
 * Checks the page with axe. This is skipped in Firefox, because axe is slow and the document is the
 * same.
 */
export async function expectAccessible(page: Page) {
  if (isFirefox(page)) return;
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const faults = serious.flatMap(({ id, nodes }) =>
    nodes.slice(0, 4).map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`),
  );
  expect(faults).toEqual([]);
}
