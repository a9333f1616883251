// Renders Markdown from a model or a person. HTML is shown as text, and no image is loaded.

import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { sentence, visible } from "./format";

const CALLOUT = /^> ?\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\][ \t]*/gim;

const heading: Components["h1"] = ({ children }) => <p className="heading">{children}</p>;

const COMPONENTS: Components = {
  img: ({ alt }) => <>[image{alt && `: ${alt}`}]</>,
  input: ({ checked }) => <>{checked ? "☑" : "☐"}</>,
  // Allow only absolute web links. A relative link would go to this server, with its token.
  a: ({ href, children }) =>
    href && /^https?:\/\//i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  h1: heading,
  h2: heading,
  h3: heading,
  h4: heading,
  h5: heading,
  h6: heading,
};

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const source = visible(text).replace(
    CALLOUT,
    (_, kind: string) => `> **${sentence(kind.toLowerCase())}:** `,
  );
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {source}
      </ReactMarkdown>
    </div>
  );
});
