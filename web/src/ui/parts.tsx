// Small pieces that many parts of the page share.

import { type LucideIcon, X } from "lucide-react";
import { type ButtonHTMLAttributes, type ReactNode, useEffect, useId, useRef } from "react";
import type { Problem, Severity } from "../api/types";
import { set } from "../state/store";
import { grouped, sentence, visible } from "./format";
import { inPageTerms } from "./hints";

interface IconButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon: LucideIcon;
  label: string;
  shortcut?: string;
}

export function IconButton({ icon: Icon, label, shortcut, ...rest }: IconButtonProps) {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button type="button" className="icon" aria-label={label} title={title} {...rest}>
      <Icon />
    </button>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="counts">
      {added > 0 && <span className="plus">+{grouped(added)}</span>}
      {removed > 0 && <span className="minus">−{grouped(removed)}</span>}
    </span>
  );
}

/** A file's path. If space is short, the folders are truncated before the file's name. */
export function Path({ path }: { path: string }) {
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span className="path" title={visible(path)}>
      <span className="folders">{visible(path.slice(0, cut))}</span>
      <span className="name">{visible(path.slice(cut))}</span>
    </span>
  );
}

export function SeverityTag({ severity }: { severity: Severity }) {
  return (
    <span className="severity" data-severity={severity}>
      {sentence(severity)}
    </span>
  );
}

/** A message whose literals are in backticks, and which is otherwise plain text. */
export function Literals({ text }: { text: string }) {
  const parts = visible(text).split(/`([^`\n]+)`/);
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their position
  return parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function ProblemText({ problem }: { problem: Problem }) {
  return (
    <div className="problem">
      <p>
        <Literals text={sentence(problem.message)} />
      </p>
      {problem.hint && (
        <p className="hint">
          <Literals text={sentence(inPageTerms(problem.hint))} />
        </p>
      )}
    </div>
  );
}

export function Alert({ problem }: { problem: Problem | null }) {
  return (
    problem && (
      <div className="alert" role="alert">
        <ProblemText problem={problem} />
      </div>
    )
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

/** A scrolling box of text. It can take the focus, so that the keyboard can scroll it. */
export function Listing({ label, text }: { label: string; text: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section className="listing" aria-label={label} tabIndex={0}>
      <pre>{visible(text)}</pre>
    </section>
  );
}

export function Dialog({ title, children }: { title: string; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("[data-first]")?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={() => set({ dialog: null })}>
      <div className="dialog-title">
        <h2 id={heading}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
      </div>
      {children}
    </dialog>
  );
}
