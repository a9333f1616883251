// A job's live log, and the exact prompts and commands that it sent.

import { Copy } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { api } from "../api/client";
import type { Call, LogLine, Run } from "../api/types";
import { complain } from "../state/store";
import { copy } from "../ui/clipboard";
import { visible } from "../ui/format";
import { IconButton, Listing } from "../ui/parts";

export function Log({ run }: { run: Run }) {
  const [lines, setLines] = useState<LogLine[]>([]);
  const box = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const isBehind = run.log_length > lines.length;

  useEffect(() => {
    if (!isBehind) return;
    let wanted = true;
    api.log(run.id, lines.length).then((more) => wanted && setLines([...lines, ...more]), complain);
    return () => {
      wanted = false;
    };
  }, [run.id, isBehind, lines]);

  useLayoutEffect(() => {
    if (follows.current && lines.length) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);

  return (
    <div
      ref={box}
      className="listing log"
      role="log"
      aria-label="Log"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {lines.map(({ at_ms, kind, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a log only grows
        <p key={index} className={kind}>
          <span className="muted">{(at_ms / 1000).toFixed(1)}</span>
          <span>{visible(text)}</span>
        </p>
      ))}
    </div>
  );
}

export function Calls({ run }: { run: Run }) {
  const [calls, setCalls] = useState<Call[]>([]);
  const part = (label: string, text: string | null) =>
    text !== null && (
      <>
        <div className="line">
          <strong>{label}</strong>
          <span className="spacer" />
          <IconButton icon={Copy} label={`Copy: ${label}`} onClick={() => copy(text)} />
        </div>
        <Listing label={label} text={text} />
      </>
    );

  return (
    <details onToggle={() => api.calls(run.id).then(setCalls, complain)}>
      <summary>What was sent</summary>
      {calls.length === 0 && <p className="muted">Nothing has been sent.</p>}
      {calls.map((call, index) => {
        const suffix = calls.length > 1 ? `, call ${index + 1}` : "";
        return (
          <div key={suffix}>
            {part(`Command${suffix}`, call.command)}
            {part(`System prompt${suffix}`, call.system_prompt)}
            {part(`Message${suffix}`, call.user_message)}
          </div>
        );
      })}
    </details>
  );
}
