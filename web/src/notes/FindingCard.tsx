// The card of one finding, drawn under its line.

import { Ban, Check, Copy, Pencil } from "lucide-react";
import { useShallow } from "zustand/react/shallow";
import type { Finding } from "../api/types";
import { Dismissal, isGivingReason } from "../assist/Dismissal";
import { AssistButtons, FindingFacts, RoundTag } from "../assist/FindingParts";
import { ProposalBlock } from "../assist/ProposalBlock";
import {
  copyFindings,
  editFinding,
  findingBox,
  removeFix,
  restoreWording,
  toggleStanding,
} from "../state/findings";
import { isHeldBack, isNamed, keyOf, sourcesOf, standingOf, wordingOf } from "../state/notes";
import { get, set, useStore } from "../state/store";
import { agentName, extent } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { IconButton, SeverityTag } from "../ui/parts";
import { Editor, onDone } from "./Editor";
import { Fixes } from "./Fixes";
import { Outdated, SaveState, useFocusWhenAsked } from "./parts";

export const ANCHORS = {
  confirmed: ["confirmed", "The quoted code is on the line that the model named"],
  moved: ["moved", "The model named another line; the quoted code is here"],
  unchecked: ["unchecked", "The model quoted no code, so the line could not be checked"],
  file: ["no line", "The place could not be found in this file"],
  none: ["no file", "The finding names no file of this project"],
} as const;

export function FindingCard({ finding }: { finding: Finding }) {
  const key = keyOf(finding);
  const card = useFocusWhenAsked<HTMLElement>(key);
  const standing = useStore((state) => standingOf(finding, state.draft.decisions));
  const wording = useStore(useShallow((state) => wordingOf(finding, state.draft.decisions)));
  const { message, suggestion, replacement } = wording;
  const active = useStore((state) => isNamed(finding, state.activeFinding));
  const editing = useStore((state) =>
    isNamed(finding, state.editing) && !isGivingReason(state, finding) ? state.editing : null,
  );
  const isEdited =
    message !== finding.message ||
    suggestion !== finding.suggestion ||
    replacement !== finding.replacement;
  const editsFix = editing && replacement !== null && standing !== "applied";
  const sources = sourcesOf(finding);
  const others = finding.sources.filter((source) => source.message !== finding.message);
  const [anchor, anchorMeaning] = ANCHORS[finding.anchor];
  const heldBack = useStore((state) => isHeldBack(finding, state.draft.decisions));
  const dismissed = (standing === "dismissed" || standing === "fixed") && !heldBack && !editing;

  return (
    <article
      ref={card}
      className="card finding"
      tabIndex={-1}
      aria-label={`Finding, ${finding.severity}, ${extent(finding.place)}`}
      data-severity={finding.severity}
      data-standing={standing}
      data-active={active}
      onFocus={() =>
        active || set({ activeFinding: key, currentFile: finding.place.path ?? get().currentFile })
      }
    >
      <div className="card-title">
        <SeverityTag severity={finding.severity} />
        <strong>{sources.join(" + ")}</strong>
        {sources.length > 1 && <span className="tag agreed">{sources.length} agree</span>}
        {finding.pre_existing && <span className="tag">pre-existing</span>}
        {isEdited && <span className="tag">edited</span>}
        {standing === "dismissed" && (
          <span className="tag">{heldBack ? "held back" : "dismissed"}</span>
        )}
        <RoundTag round={finding.round} />
        {finding.place.outdated && standing !== "fixed" && <Outdated />}
        <span className="spacer" />
        <span className="muted" title={anchorMeaning}>
          {finding.category.replace("_", " ")} · {extent(finding.place).toLowerCase()} · {anchor}
        </span>
      </div>

      <div className="card-body">
        {editing ? (
          <>
            <Editor box={findingBox(editing, "message")} value={message} />
            {suggestion !== null && (
              <Editor box={findingBox(editing, "suggestion")} value={suggestion} />
            )}
            {editsFix && (
              <Editor
                box={findingBox(editing, "replacement")}
                className="code"
                value={replacement}
              />
            )}
          </>
        ) : (
          <Markdown text={dismissed ? (message.split("\n")[0] ?? "") : message} />
        )}
        {finding.dismissed && (
          <Markdown
            text={`${finding.held_back ? "Held back" : "Dismissed by the run"}: ${finding.dismissed}`}
          />
        )}
        {!dismissed && !editing && suggestion && <Markdown text={suggestion} />}
        {!dismissed && !editsFix && finding.proposal?.state !== "applied" && (
          <Fixes finding={finding} replacement={replacement} />
        )}
        {(!dismissed || finding.proposal?.state === "applied") && (
          <ProposalBlock finding={finding} />
        )}
        {!editing && <Dismissal finding={finding} />}
        {!dismissed && others.length > 0 && (
          <details>
            <summary>In other words</summary>
            {others.map(({ agent, message }) => (
              <Markdown key={agent + message} text={`**${agentName(agent)}:** ${message}`} />
            ))}
          </details>
        )}
      </div>

      {editing ? (
        <div className="card-actions">
          <SaveState />
          <span className="spacer" />
          {editsFix && (
            <button type="button" onClick={() => removeFix(finding)}>
              Remove the fix
            </button>
          )}
          <button type="button" disabled={!isEdited} onClick={() => restoreWording(finding)}>
            Restore the original
          </button>
          <button type="button" className="primary" onClick={onDone}>
            Done
          </button>
        </div>
      ) : (
        <div className="card-actions">
          <button
            type="button"
            className="keep"
            aria-pressed={standing === "kept"}
            disabled={standing === "applied"}
            onClick={() => toggleStanding(finding, "kept")}
          >
            <Check /> Keep
          </button>
          <button
            type="button"
            aria-pressed={standing === "dismissed" && !heldBack}
            disabled={standing === "applied"}
            onClick={() => toggleStanding(finding, "dismissed")}
          >
            <Ban /> Dismiss
          </button>
          {!dismissed && <AssistButtons finding={finding} />}
          <span className="trailing">
            <FindingFacts finding={finding} />
            <IconButton
              icon={Pencil}
              label="Edit"
              shortcut="e"
              onClick={() => editFinding(finding)}
            />
            <IconButton
              icon={Copy}
              label="Copy as Markdown"
              shortcut="y"
              onClick={() => copyFindings([finding])}
            />
          </span>
        </div>
      )}
    </article>
  );
}
