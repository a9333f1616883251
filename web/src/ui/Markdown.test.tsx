// Tests that Markdown is rendered safely.

import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./Markdown";

const html = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

test("HTML stays text", () => {
  expect(html("a <b onclick=x>c</b>")).toContain("a &lt;b onclick=x&gt;c&lt;/b&gt;");
});

test("no image loads, and only links to the web are links", () => {
  expect(html("![chart](https://example.test/a.png)")).toContain("<p>[image: chart]</p>");
  expect(html("[a](javascript:x) [b](api/draft) [c](//example.test)")).toContain("<p>a b c</p>");
  expect(html("[docs](https://example.test)")).toContain('rel="noopener noreferrer"');
});

test("characters that reorder a line are spelt out", () => {
  expect(html("a\u202eb")).toContain("a‹U+202E›b");
});

test("a callout is named", () => {
  expect(html("> [!WARNING]\n> Mind this")).toContain("<strong>Warning:</strong>");
});
