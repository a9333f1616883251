// Mixes edits on disk, reverts, reviews, typing and restarts in a seeded order. After each step,
// every note must be on its code and in the feedback. `SEED=7` tries another order.

import type { Page } from "@playwright/test";
import { button, card, expect, finding, line, numbered, review, saved, test } from "./fixtures";
import type { Junior, Stage } from "./stage";

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = 2;
/** Messages for findings. They share few words, so that no two findings are merged. */
const FAULTS = [
  "Overflow wraps the counter",
  "Currency is missing",
  "A lock is never released",
  "Tax gets rounded twice",
  "Timezones are ignored",
  "Retries never stop",
  "The cache grows forever",
  "Passwords reach logs",
];

interface Note {
  text: string;
  /** The line that it was made on, which no other line repeats. */
  code: string;
  replacement?: string;
  /** Whether this is a finding that a later review did not repeat. */
  isOlder?: boolean;
  /** Whether the page last showed it as fixed. */
  isCured?: boolean;
}

/** What should be true, worked out from the files alone. */
class Oracle {
  readonly notes: Note[] = [];
  paths = ["a.py", "b.py"];
  private state = SEED;

  constructor(private readonly stage: Stage) {}

  random(below: number) {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * below);
  }

  pick = <Item>(items: Item[]) => items[this.random(items.length)];

  lines = () =>
    this.paths.flatMap((path) =>
      this.stage
        .read(path)
        .split("\n")
        .map((code, index) => ({ path, line: index + 1, code })),
    );

  find = (code: string | undefined) => this.lines().find((line) => line.code === code);

  /** A committed line with no note, so that a revert leaves it in place. */
  freeLine() {
    const isFree = (code: string) => !this.notes.some((note) => note.code === code);
    const free = this.pick(
      this.lines().filter(({ code }) => /^[ab]_\d+ = \d+$/.test(code) && isFree(code)),
    );
    if (!free) throw new Error("every line has a note");
    return free;
  }

  onTheirCode = () => this.notes.filter(({ code }) => this.find(code));

  rewrite(code: string, lines: string[]) {
    const { path = "", line = 0 } = this.find(code) ?? {};
    const all = this.stage.read(path).split("\n");
    this.stage.write({ [path]: all.toSpliced(line - 1, 1, ...lines).join("\n") });
  }
}

async function refresh(page: Page) {
  const refreshed = page.waitForResponse("**/api/change/refresh");
  await page.keyboard.press("r");
  await refreshed;
}

async function goTo(page: Page, { text }: Note) {
  await page.getByRole("tab", { name: "Findings" }).click();
  await page.getByRole("tabpanel").getByRole("button", { name: text }).click();
}

async function expectTrue(page: Page, junior: Junior, oracle: Oracle) {
  await page.getByRole("tab", { name: "Findings" }).click();
  const rows = page.getByRole("tabpanel").getByRole("listitem");
  await expect(rows).toHaveCount(oracle.notes.length);
  const answer = await fetch(`${junior.address}api/feedback?undecided=true`);
  const sections: string[] = (await answer.json()).markdown.split("\n## ");
  for (const note of oracle.notes) {
    const { text, code, replacement } = note;
    const [here, fixed] = [oracle.find(code), oracle.find(replacement)];
    const [row, sent] = [
      rows.filter({ hasText: text }),
      sections.filter((it) => it.includes(text)),
    ];
    const at = fixed ?? here;
    if (at) await expect(row.locator(".where")).toHaveText(`${at.path}:${at.line}`);
    await expect(row.getByText("Applied")).toHaveCount(fixed ? 1 : 0);
    // A note may be missing only if it is an older finding whose code is gone. The page must say
    // so.
    note.isCured = Boolean(note.isOlder) && !at && sent.length === 0;
    if (!fixed) {
      await expect(row.getByText("Fixed", { exact: true })).toHaveCount(note.isCured ? 1 : 0);
    }
    expect(sent, text).toHaveLength(fixed || note.isCured ? 0 : 1);
    if (fixed || note.isCured) continue;
    expect(sent[0]).toContain(here ? `\`${here.path}:${here.line}\`` : "This code has changed");
    expect(sent[0]).toContain(`\n${code}\n`);
  }

  const note = oracle.pick(oracle.onTheirCode());
  if (!note) return;
  await goTo(page, note);
  await expect(page.locator("[data-line][data-selected-line]")).toHaveText(note.code);
  await expect(card(page, note.text)).toBeInViewport();
}

test(`notes stay true through a mix of work, with seed ${SEED}`, { tag: "@chromium-only" }, async ({
  page,
  stage,
  open,
}) => {
  stage.branch(
    { "README.md": "A shop.\n" },
    { "a.py": numbered("a", 30), "b.py": numbered("b", 30) },
  );
  const oracle = new Oracle(stage);
  const faults = [...FAULTS];
  let junior = await open("--source", "since-base");
  let serial = 0;
  const surround = (code: string) =>
    oracle.rewrite(code, [`new_${++serial}()`, code, `new_${++serial}()`]);

  const steps = {
    async review() {
      for (const note of oracle.notes) note.isOlder = Boolean(note.replacement);
      const found = faults.splice(0, 2).map((text) => {
        const { path, line, code } = oracle.freeLine();
        const replacement = `${code} + fixed`;
        oracle.notes.push({ text, code, replacement });
        return finding(path, line, code, { message: text, replacement });
      });
      await stage.script("review", review(...found));
      await page.getByRole("tab", { name: "Agents" }).click();
      await button(page, "Start Review").click();
    },
    async type() {
      const { code } = oracle.freeLine();
      const [start, end] = [`Comment ${++serial}: does`, " a view exist, and does x fold?"];
      oracle.notes.push({ text: start + end, code });
      await page.keyboard.press("/");
      await page.keyboard.insertText(code);
      await expect(page.locator("[data-line][data-selected-line]")).toHaveText(code);
      await page.keyboard.press("Escape");
      await page.keyboard.type(`c${start}`);
      await saved(page);
      // Move the code while the comment is half typed.
      surround(code);
      await fetch(`${junior.address}api/change/refresh`, { method: "POST" });
      await page.keyboard.type(end);
      await expect(line(page, `new_${serial}()`)).toBeVisible();
      await saved(page);
      await page.keyboard.press("Escape");
    },
    async fix() {
      const note = oracle.pick(oracle.onTheirCode().filter((note) => note.replacement));
      if (!note) return;
      await goTo(page, note);
      await expect(card(page, note.text)).toBeFocused();
      await page.keyboard.press("F");
      await expect.poll(() => oracle.find(note.replacement)).toBeDefined();
      await expect(page.getByText(/^Applied to .*\.py/)).toBeVisible();
    },
    async editBeside() {
      surround((oracle.pick(oracle.onTheirCode()) ?? oracle.freeLine()).code);
      await refresh(page);
    },
    async editTheLine() {
      const { code } = oracle.pick(oracle.onTheirCode()) ?? oracle.freeLine();
      oracle.rewrite(code, [`edited_${++serial}()`]);
      await refresh(page);
    },
    async revert() {
      stage.run("git", "restore", ".");
      await refresh(page);
    },
    async rename() {
      const [from = "", ...rest] = oracle.paths;
      oracle.paths = [...rest, `moved_${++serial}.py`];
      stage.run("git", "mv", from, `moved_${serial}.py`);
      stage.run("git", "commit", "--quiet", "--message", "Rename");
      await refresh(page);
    },
    async restart() {
      junior.process.kill("SIGKILL");
      await junior.ended;
      junior = await open("--source", "since-base");
    },
  };

  const shuffled = () =>
    Object.entries(steps)
      .map((step) => ({ step, rank: oracle.random(1000) }))
      .sort((one, other) => one.rank - other.rank)
      .map(({ step }) => step);
  const order = Array.from({ length: ROUNDS }, shuffled).flat();
  for (const [name, step] of [["review", steps.review] as const, ...order]) {
    await test.step(name, async () => {
      await step();
      await expectTrue(page, junior, oracle);
    });
  }

  await button(page, /^Send feedback/).click();
  await button(page.getByRole("dialog"), "Send feedback").click();
  const { stdout } = await junior.ended;
  const isOpen = ({ replacement, isCured }: Note) => !oracle.find(replacement) && !isCured;
  expect(oracle.notes.filter(({ text }) => stdout.includes(text))).toEqual(
    oracle.notes.filter(isOpen),
  );
});
