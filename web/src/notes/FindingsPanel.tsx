// Every finding and comment in a list, with filters.

import { Check, Copy, ListChecks, MessageSquare } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import type { Comment, Finding, Severity } from "../api/types";
import { percent, RoundTag } from "../assist/FindingParts";
import { ClosedFindings, HeldBackChip, Rounds } from "../assist/Rounds";
import { ThreadLists } from "../assist/ThreadLists";
import { goToComment, goToFinding } from "../state/actions";
import { copyFindings } from "../state/findings";
import {
  isBlank,
  isHeldBack,
  isNamed,
  keyOf,
  messageOf,
  shownFindings,
  sourcesOf,
  standingOf,
} from "../state/notes";
import { openTab } from "../state/panels";
import { type Filter, set, useStore } from "../state/store";
import { agentName, counted, location, sentence } from "../ui/format";
import { Empty, IconButton, Literals, SeverityTag } from "../ui/parts";
import { ANCHORS } from "./FindingCard";

const SEVERITIES: Severity[] = ["critical", "high", "medium", "low"];

const narrow = (change: Partial<Filter>) =>
  set((state) => ({ filter: { ...state.filter, ...change } }));

/** The start of a message for a list, without Markdown's bold marks. */
const opening = (text: string) => text.slice(0, 240).replaceAll("**", "");

export function FindingsPanel() {
  const all = useStore((state) => state.results.findings);
  const shown = useStore(shownFindings);
  const comments = useStore((state) => state.draft.comments);
  const reviewed = useStore((state) => state.runs.some((run) => run.shown && run.agent !== "tour"));
  const written = Object.entries(comments).filter(([, comment]) => !isBlank(comment));

  return (
    <>
      <Rounds />
      {all.length > 0 && <Filters all={all} shown={shown} />}
      {all.length === 0 && (
        <Empty icon={ListChecks} title={reviewed ? "Nothing was found" : "No findings yet"}>
          <p>
            {reviewed
              ? "The Agents tab has each run's summary, and what it did not review."
              : "An agent's findings appear here and on their lines."}
          </p>
          <button type="button" onClick={() => openTab("agents")}>
            {reviewed ? "See the runs" : "Start an agent"}
          </button>
        </Empty>
      )}
      {all.length > 0 && shown.length === 0 && <p className="none">No finding fits the filter.</p>}
      <ul className="rows" aria-label="Findings">
        {shown.map((finding) => (
          <FindingRow key={keyOf(finding)} finding={finding} />
        ))}
      </ul>
      <ClosedFindings />
      {written.length > 0 && <h2 className="section-title">Your comments</h2>}
      <ul className="rows" aria-label="Your comments">
        {written.map(([id, comment]) => (
          <CommentRow key={id} id={id} comment={comment} />
        ))}
      </ul>
      <ThreadLists />
    </>
  );
}

function Filters({ all, shown }: { all: Finding[]; shown: Finding[] }) {
  const filter = useStore((state) => state.filter);
  const decisions = useStore((state) => state.draft.decisions);
  const dismissed = all.filter(
    (finding) => standingOf(finding, decisions) === "dismissed" && !isHeldBack(finding, decisions),
  ).length;
  const listed = all.filter((finding) => filter.heldBack || !isHeldBack(finding, decisions));
  const agents = new Set(all.flatMap((finding) => finding.sources.map(({ agent }) => agent)));
  return (
    <div className="filters">
      <div className="line">
        <input
          type="search"
          aria-label="Filter findings"
          placeholder="Filter findings"
          value={filter.text}
          onChange={(event) => narrow({ text: event.target.value })}
        />
        {(agents.size > 1 || filter.agent) && (
          <select
            aria-label="Found by"
            value={filter.agent}
            onChange={(event) => narrow({ agent: event.target.value })}
          >
            <option value="">All agents</option>
            {[...agents].map((agent) => (
              <option key={agent} value={agent}>
                {agentName(agent)}
              </option>
            ))}
          </select>
        )}
        <IconButton
          icon={Copy}
          label={`Copy ${counted(shown.length, "finding")} as Markdown`}
          onClick={() => copyFindings(shown)}
        />
      </div>
      <div className="chips">
        {SEVERITIES.map((severity) => {
          const count = listed.filter((finding) => finding.severity === severity).length;
          const on = !filter.hidden.includes(severity);
          const others = filter.hidden.filter((hidden) => hidden !== severity);
          return (
            count > 0 && (
              <button
                key={severity}
                type="button"
                data-severity={severity}
                aria-pressed={on}
                onClick={() => narrow({ hidden: on ? [...others, severity] : others })}
              >
                {count} {severity}
              </button>
            )
          );
        })}
        {dismissed > 0 && (
          <button
            type="button"
            aria-pressed={filter.dismissed}
            onClick={() => narrow({ dismissed: !filter.dismissed })}
          >
            {dismissed} dismissed
          </button>
        )}
        <HeldBackChip />
      </div>
    </div>
  );
}

const FindingRow = memo(function FindingRow({ finding }: { finding: Finding }) {
  const row = useRef<HTMLLIElement>(null);
  const active = useStore((state) => isNamed(finding, state.activeFinding));
  const standing = useStore((state) => standingOf(finding, state.draft.decisions));
  const message = useStore((state) => messageOf(finding, state.draft.decisions));
  const heldBack = useStore((state) => isHeldBack(finding, state.draft.decisions));
  useEffect(() => {
    if (active) row.current?.scrollIntoView({ block: "nearest" });
  }, [active]);

  return (
    <li ref={row} data-standing={heldBack ? "held-back" : standing}>
      <button type="button" aria-current={active} onClick={() => goToFinding(finding)}>
        <span className="line">
          <SeverityTag severity={finding.severity} />
          <span className="where">{location(finding.place)}</span>
          <span className="spacer" />
          {standing === "open" && <RoundTag round={finding.round} />}
          {standing !== "open" && (
            <span className={`standing ${standing}`}>
              {standing !== "dismissed" && <Check />}
              {heldBack ? "Held back" : sentence(standing)}
            </span>
          )}
        </span>
        <span className="gist">
          <Literals text={opening(message)} />
        </span>
        <span className="muted">
          {sourcesOf(finding).join(" + ")} ·{" "}
          {finding.place.outdated ? "outdated" : ANCHORS[finding.anchor][0]}
          {finding.confidence !== null && ` · ${percent(finding.confidence)} sure`}
          {(finding.fix === "ready" || finding.proposal?.state === "ready") && " · has a fix"}
        </span>
      </button>
    </li>
  );
});

function CommentRow({ id, comment }: { id: string; comment: Comment }) {
  return (
    <li>
      <button type="button" onClick={() => goToComment(id)}>
        <span className="line">
          <MessageSquare />
          <span className="where">{location(comment.place)}</span>
        </span>
        <span className="gist">
          <Literals text={opening(comment.body) || "Suggested code"} />
        </span>
      </button>
    </li>
  );
}
