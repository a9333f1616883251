// The code in a finding's card: its fix and other runs' fixes, or the lines that it was about.

import { Undo2, Wrench } from "lucide-react";
import type { Finding, Fix } from "../api/types";
import { toggleFix } from "../state/findings";
import { agentName } from "../ui/format";
import { Suggestion } from "./Suggestion";

interface Props {
  finding: Finding;
  /** The replacement, with any edit by the user. */
  replacement: string | null;
}

export function Fixes({ finding, replacement }: Props) {
  const { code, fix, place, can_undo, other_fixes } = finding;
  const applied = fix === "applied";
  // If the code is gone, `code` may be only the model's quote, which can be part of a line.
  const isGone = place.outdated && !can_undo;
  const applyButton = (state: Fix | null, key?: string) =>
    state === "ready" ? (
      <button type="button" className="small" onClick={() => toggleFix(finding, key)}>
        <Wrench /> Apply fix
      </button>
    ) : (
      <span className="muted">To be applied by hand</span>
    );
  const undoButton = can_undo && (
    <button type="button" className="small" onClick={() => toggleFix(finding)}>
      <Undo2 /> Undo
    </button>
  );
  const isRemoved = replacement === null && finding.replacement !== null;

  return (
    <>
      {isGone && code && <Suggestion title="It was about" before={code} after={null} />}
      {replacement !== null && (
        <Suggestion
          title={applied ? "Applied to the working tree" : "Suggested fix"}
          before={isGone ? null : code}
          after={replacement}
        >
          {applied ? undoButton : applyButton(fix)}
        </Suggestion>
      )}
      {!applied &&
        !isRemoved &&
        other_fixes.map((other) => (
          <Suggestion
            key={other.key}
            title={`Another fix, from ${agentName(other.agent)}`}
            before={isGone ? null : other.code}
            after={other.replacement}
          >
            {applyButton(other.fix, other.key)}
          </Suggestion>
        ))}
    </>
  );
}
