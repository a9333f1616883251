// The diff viewer's appearance: its colours, its messages, and labels for its icon buttons.

import { i18n, registerCustomTheme } from "@pierre/diffs";

/** Each colour keeps a contrast of 4.5 on added, removed and selected lines. */
const PALETTES = {
  light: {
    background: "#ffffff",
    text: "#1c2130",
    comment: "#505868",
    keyword: "#a3134f",
    string: "#0b4f8a",
    constant: "#1546b8",
    function: "#6427c4",
    type: "#853a05",
    tag: "#0e5f2b",
  },
  dark: {
    background: "#12151c",
    text: "#e3e7ef",
    comment: "#b0b8c8",
    keyword: "#ff9fb6",
    string: "#a9d8ff",
    constant: "#94c4ff",
    function: "#d5b8ff",
    type: "#ffc082",
    tag: "#8ee6a4",
  },
};

const TOKENS = {
  comment: ["comment"],
  keyword: ["keyword", "operator", "preproc", "string.escape", "diff.minus"],
  string: ["string", "link_uri", "text.literal"],
  constant: ["constant", "number", "boolean", "attribute", "title", "variable.special", "label"],
  function: ["function", "constructor"],
  type: ["type", "enum", "namespace", "variant"],
  tag: ["tag", "selector", "property.json_key", "diff.plus"],
} as const;

export const THEMES = { light: "junior-light", dark: "junior-dark" };

for (const appearance of ["light", "dark"] as const) {
  const palette = PALETTES[appearance];
  const syntax = Object.entries(TOKENS).flatMap(([colour, tokens]) =>
    tokens.map((token) => [token, { color: palette[colour as keyof typeof TOKENS] }] as const),
  );
  const style = {
    "editor.background": palette.background,
    "editor.foreground": palette.text,
    syntax: Object.fromEntries(syntax),
  };
  const name = THEMES[appearance];
  registerCustomTheme(name, async () => ({ name, appearance, style }), "zed");
}

i18n.set({ messages: { unknownUnmodifiedLines: "More lines may follow" } });

/** Styles for the viewer's shadow root, which the page's own style sheet cannot reach. */
export const VIEWER_CSS = `
  [data-diffs-header][data-sticky] { z-index: 5; }
  [data-expand-button]:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
  [data-diff], [data-diff] [data-code] { padding-bottom: 0; }
  [data-line-annotation], [data-gutter-buffer="annotation"] { background: var(--subtle); }
  [data-gutter] [data-gutter-buffer="annotation"] { border-color: var(--subtle); }
  [data-column-number][data-selected-line] { color: var(--text); }
  [data-editor-widget] {
    --diffs-widget-shadow: var(--shadow);
    color: var(--text);
    font-family: var(--sans);
  }
  [data-input-box] input { font-family: inherit; }
  [data-input-box] input::placeholder, [data-editor-widget] [data-matches] { color: var(--muted); }
  [data-indicators="classic"] [data-line] { padding-inline-start: 3ch; }
  [data-indicators="classic"] [data-line]::before { margin-left: 0.7ch; }
  [data-no-newline] span { opacity: 0.8; }
  [data-utility-button] { background: var(--accent-solid); color: #fff; }
`;

const BUTTON_NAMES = {
  "[data-expand-up]": "Show the lines below",
  "[data-expand-down]": "Show the lines above",
  "[data-expand-both]": "Show the lines between",
  "[data-utility-button]": "Comment on this line",
};

/** Gives the viewer's icon buttons accessible names, and makes them work from the keyboard. */
export function nameButtons(file: HTMLElement) {
  for (const [selector, name] of Object.entries(BUTTON_NAMES)) {
    const unnamed = file.shadowRoot?.querySelectorAll<HTMLElement>(`${selector}:not([aria-label])`);
    for (const button of unnamed ?? []) {
      button.ariaLabel = name;
      if (button instanceof HTMLButtonElement) continue;
      button.tabIndex = 0;
      button.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        button.click();
      });
    }
  }
}
