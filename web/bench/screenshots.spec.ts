// Takes screenshots of the example's review. The agent CLIs are real, and their model is scripted.

import {
  button,
  card,
  DIVISION,
  expect,
  file,
  finding,
  GUARDED,
  INJECTION,
  line,
  numbered,
  review,
  shop,
  test,
} from "../tests/fixtures";
import { shooter, WIDE } from "./shooter";

const [CART, COUPONS] = ["lib/shop/cart.rb", "lib/shop/coupons.rb"];
const [CHECKOUT, ORDERS] = ["lib/shop/checkout.rb", "lib/shop/orders.rb"];
const AVERAGE = "average_price: subtotal / item_count,";
const PERCENT = 'amount = kind == "percent" ? subtotal * (value / 100) : value';
const QUERY = `row = @db.get_first_row("SELECT * FROM coupons WHERE code = '#{code.strip.upcase}'")`;

const REVIEW = review(
  finding(CART, 86, AVERAGE, {
    message: "An empty cart has an `item_count` of 0, so its page raises `ZeroDivisionError`.",
    confidence: 0.95,
    replacement: "average_price: empty? ? 0 : subtotal / item_count,",
  }),
  finding(COUPONS, 25, PERCENT, {
    severity: "high",
    message:
      "`value / 100` is integer division, so every percentage below 100 gives a discount of 0.",
    confidence: 0.98,
    replacement: 'amount = kind == "percent" ? subtotal * value / 100 : value',
  }),
  finding(COUPONS, 58, QUERY, {
    severity: "critical",
    category: "security",
    message:
      "The code that the customer typed is pasted into the SQL text, which allows injection.",
    confidence: 0.99,
    replacement:
      'row = @db.get_first_row("SELECT * FROM coupons WHERE code = ?", [code.strip.upcase])',
  }),
  finding(ORDERS, 49, "[viewer.id, PAGE_SIZE, page * PAGE_SIZE]", {
    message: "Pages count from 1 but the offset does not, so the newest 20 orders never show.",
    confidence: 0.8,
    replacement: "[viewer.id, PAGE_SIZE, (page - 1) * PAGE_SIZE]",
  }),
);

const CLAUDE = {
  findings: [
    [CART, 86, AVERAGE, "The summary of an empty cart divides by an item count of zero."],
    [COUPONS, 25, PERCENT, "Integer division makes the discount 0 for every percentage below 100."],
    [
      CHECKOUT,
      60,
      "rescue Declined => e",
      "A declined card leaves the stock reserved and the coupon used.",
    ],
    [
      ORDERS,
      55,
      "order = fetch(id)",
      "`receipt` never calls `authorize`, so anyone can read any order.",
    ],
  ].map(([file, line, quote, description]) => {
    return { severity: "important", file, line, end_line: line, quote, description, reasoning: "" };
  }),
  summary: { important: 4, nit: 0, pre_existing: 0 },
};

const ANSWER = {
  answer:
    "Yes. Checkout refuses an empty cart [1], but `summary` has no such guard [2], and every new cart starts empty.",
  references: [
    { file: CHECKOUT, line: 68, end_line: 68, quote: "if cart.empty?", label: "Checkout's guard" },
    { file: CART, line: 80, end_line: 88, quote: "def summary", label: "No guard here" },
  ],
};

const TOUR = {
  title: "Coupons, checkout and refunds",
  greeting: "",
  intent: "Turn a cart into a paid order, with an optional coupon.",
  before: "A cart could be filled and totalled.",
  after: "It can be discounted, paid for, listed and refunded.",
  key_takeaways: [
    { text: "All money is whole cents.", severity: "info" },
    { text: "Stock is reserved before the card is charged.", severity: "important" },
  ],
  stops: [
    ["A cart holds one coupon", CART, 62, "def apply(coupon, today)"],
    ["Placing an order", CHECKOUT, 49, "def place(customer, cart, address, card)"],
  ].map(([title, file, line, quote]) => ({
    title,
    gist: "This is where the change meets the customer.",
    detail:
      "It is checked here, and again at checkout.\n\n> [!NOTE]\n> A second coupon replaces the first.",
    transition: "Next, what is done with it.",
    anchors: [{ file, line, end_line: Number(line) + 3, quote, label: "The entry point" }],
  })),
  qa_checklist: [{ question: "Does a 10% coupon take 10% off?", stop_indices: [0, 1] }],
};

test.use({ viewport: WIDE });

test("a review of the example", async ({ page, stage, open }) => {
  const take = shooter(page);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  stage.example();
  await stage.installAgents();
  await stage.script("review", REVIEW);
  await stage.script("tour", { answer: TOUR });
  await stage.script("claude", { read: COUPONS, held: true });
  await stage.script("ask", { answer: ANSWER });
  stage.junior("tour");
  await open();
  await button(page, "Show").click();
  await button(page, "Start Review").click();
  await page.getByRole("radio", { name: "Claude" }).check();
  await button(page, "Start Claude").click();
  await expect(page.getByRole("log").first()).toContainText("reading", { timeout: 90_000 });
  await take("agents", () => press("1"));
  await stage.script("claude", { answer: CLAUDE });
  await button(page.getByRole("listitem", { name: "Claude" }), "4 findings").click();

  await button(page, /integer division/).click();
  await expect(card(page, "integer division")).toBeFocused();
  await press("a");
  await button(page, /An empty cart/).click();
  await expect(card(page, "An empty cart")).toBeFocused();
  await press("Escape");
  await button(card(page, "An empty cart"), "Ask").click();
  await page.keyboard.type("Can a customer get here with an empty cart?");
  await press("Control+Enter", "Escape");
  await expect(page.getByRole("list", { name: "References" })).toBeVisible();
  await line(page, AVERAGE).evaluate((row) => {
    document.getElementById("diff")?.scrollBy(0, row.getBoundingClientRect().top - 274);
  });
  await page.waitForTimeout(4500);
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "../docs/images/review-page.png" });

  await take("question", () => card(page, "Can a customer").scrollIntoViewIfNeeded());
  await press("j", "k", "ArrowDown", "ArrowDown", "c");
  await page.getByRole("textbox", { name: "Comment", exact: true }).fill("Is this still needed?");
  await take("comment");
  await press("Escape");
  await take("findings", () => press("2"));
  await press("s");
  await take("split-tour", () => press("3"));
  for (const [key, name] of Object.entries({ "]": "stop", S: "send", b: "picker", "?": "keys" })) {
    await press(key);
    await take(name);
    await press("Escape");
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
});

test("states in which there is little to show", async ({ page, stage, open }) => {
  const take = shooter(page);
  shop(stage);
  const url = await stage.openPullRequest();
  await stage.script("review", { refusal: "no model is named m" });
  await open("--source", "staged");
  await page.getByRole("radio", { name: "Codex" }).check();
  await expect(button(page, "Check again")).toBeVisible();
  await take("no-changes", () => page.keyboard.press("1"));

  stage.write({ "a.png": new Uint8Array([0, 1]), "b.txt": "", "c.lock": numbered("n", 10_001) });
  const junior = await open("--source", "since-base");
  await button(page, "Start Review").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await file(page, "shop/cart.py").getByLabel("Viewed").check();
  stage.write({ "b.txt": "later\n" });
  await expect(button(page, "Refresh")).toBeVisible();
  await button(page, "Search the diff").click();
  await page.keyboard.type("rate_4");
  await expect(page.getByText("1/5")).toBeVisible();
  await take("faults");
  junior.process.kill();
  await expect(page.getByText("The server has stopped")).toBeVisible();
  await take("stopped");

  await stage.script("review", review(DIVISION, INJECTION));
  stage.junior("run", "--pr", url, "--publish");
  await stage.discuss("Does this need a migration?", "SQL text");
  await open("--pr", url);
  await take("threads");
  await page.getByText("2 comments on the pull request").click();
  await take("discussion");
  await page.getByText("2 comments on the pull request").click();
  await button(page, "Comment on the whole change").click();
  await page.getByRole("textbox", { name: "Comment", exact: true }).fill("Please add tests.");
  await take("pull-request");
  await button(page, /^Send feedback/).click();
  await button(page, "Post to the pull request").click();
  await expect(page.getByRole("dialog").getByRole("status")).toBeVisible();
  await take("posted");
});

test("a fix by the agent, a dismissal and a second review", async ({ page, stage, open }) => {
  const take = shooter(page);
  shop(stage);
  const doubtful = finding("shop/cart.py", 6, "def find(db, name)", { confidence: 0.2 });
  const unfixed = { ...DIVISION, replacement: null, confidence: 0.85 };
  await stage.script("review", review(unfixed, INJECTION, doubtful));
  await open("--source", "since-base", "--check", "grep max shop/cart.py tests/none.py -q");
  await button(page, "Start Review").click();
  const division = card(page, "divides by zero");
  const toDivision = () => division.scrollIntoViewIfNeeded();
  const id = await button(division, /^Copy the id/).textContent();
  const fix = (replace: string) => ({
    answer: {
      fixes: [{ id, outcome: "fixed", note: "An empty list now gives 0." }],
      edits: [{ path: "shop/cart.py", search: "    return total / len(prices)", replace }],
      new_files: [{ path: "tests/test_cart.py", content: "assert average([]) == 0\n" }],
    },
  });

  await stage.script("fix", { held: true });
  await stage.script("ask", { refusal: "no model is named m" });
  await button(division, "Ask").click();
  await page.keyboard.type("Is the list ever empty?");
  await page.keyboard.press("Control+Enter");
  await button(division, "Have it fixed").click();
  await take("fix-running", toDivision);
  await button(page, "Delete the thread").click();
  await stage.script("fix", fix("    return total / len(prices)  # checked"));
  await expect(button(page, "Apply anyway")).toBeVisible();
  await take("fix-failed", toDivision);
  await button(page, "Discard").click();

  const total = finding("shop/cart.py", 2, "total = sum(prices)", { message: "`None` crashes." });
  await stage.script("review", review(INJECTION, total));
  await stage.script("fix", fix(GUARDED));
  await button(division, "Have it fixed").click();
  await expect(button(page, "Apply the patch")).toBeVisible();
  await take("fix-ready", toDivision);
  await button(page, "Apply the patch").click();
  await expect(division).toContainText("is in the working tree");
  await button(page, "Start Review").click();
  await expect(card(page, "SQL text")).toContainText("still stands");
  await page.getByRole("tab", { name: /Findings/ }).click();
  await button(page, "1 held back").click();
  await take("second-review", () => page.keyboard.press("2"));

  await button(page, /SQL text/).click();
  const injection = card(page, "SQL text");
  await button(injection, "Dismiss").click();
  await button(injection, "Give a reason").click();
  await page.keyboard.type("Names come from our own catalogue.");
  await take("reason", () => injection.scrollIntoViewIfNeeded());
  await button(injection, "Remember for the team").click();
  await expect(injection).toContainText("Remembered");
  await take("remembered");
});
