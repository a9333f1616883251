// The card of one job or earlier run: its status, cost and result.

import { Ban, ChevronDown, ChevronRight, CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import type { Report, Run } from "../api/types";
import { takeTour } from "../state/actions";
import { once } from "../state/once";
import { openTab } from "../state/panels";
import { complain, useStore } from "../state/store";
import { agentName, cost, counted, duration, moment, sentence, visible } from "../ui/format";
import { inPageTerms } from "../ui/hints";
import { Markdown } from "../ui/Markdown";
import { Alert, Literals } from "../ui/parts";
import { Calls, Log } from "./RunDetails";

const ICONS = { running: LoaderCircle, done: CircleCheck, failed: CircleX, cancelled: Ban };
const VERDICTS = { approve: "Approves", request_changes: "Requests changes", comment: "Comments" };

function Elapsed({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  return duration(now - since);
}

interface Props {
  run: Run;
  open: boolean;
  onToggle: (id: string) => void;
}

export function RunCard({ run, open, onToggle }: Props) {
  const report = useStore((state) => state.results.reports[run.id]);
  const Icon = ICONS[run.status];
  const retry = () =>
    once("start", async () => onToggle((await api.retry(run.id)).id)).catch(complain);
  const isTour = run.agent === "tour";
  const options = [run.harness, run.model, run.effort, run.fast && "fast"];
  const facts = [
    run.earlier && moment(run.started_at),
    run.source,
    [run.branch && visible(run.branch), run.commit?.slice(0, 7)].filter(Boolean).join(" at "),
    run.duration_ms !== null && duration(run.duration_ms),
    run.tokens > 0 && counted(run.tokens, "token"),
    run.cost_usd !== null && cost(run.cost_usd),
  ];

  return (
    <li className="run" data-status={run.status} aria-label={agentName(run.agent)}>
      <button
        type="button"
        className="run-title"
        aria-expanded={open}
        onClick={() => onToggle(run.id)}
      >
        <Icon className="status" />
        <strong>{agentName(run.agent)}</strong>
        <span className="muted options">{options.filter(Boolean).join(" · ")}</span>
        <span className="status">{sentence(run.status)}</span>
        {open ? <ChevronDown /> : <ChevronRight />}
      </button>

      {run.status === "running" ? (
        <div className="line">
          <span className="muted step">
            <Elapsed since={run.started_at} /> · <Literals text={run.step} />
          </span>
          <button
            type="button"
            className="small"
            onClick={() => api.cancel(run.id).catch(complain)}
          >
            Cancel
          </button>
        </div>
      ) : (
        <p className="muted">{facts.filter(Boolean).join(" · ")}</p>
      )}
      <Alert problem={run.error} />
      {run.status === "failed" && !run.earlier && (
        <div className="line">
          <button type="button" className="small" onClick={retry}>
            Retry
          </button>
        </div>
      )}

      {(run.status === "done" || run.findings > 0) && (
        <div className="line">
          {run.shown ? (
            <button
              type="button"
              className="small"
              onClick={() => (isTour ? takeTour(run.id) : openTab("findings"))}
            >
              {isTour ? "Take the tour" : counted(run.findings, "finding")}
            </button>
          ) : (
            <span>{isTour ? "" : counted(run.findings, "finding")}</span>
          )}
          {report?.recommendation && <span>{VERDICTS[report.recommendation]}</span>}
          <span className="spacer" />
          <button
            type="button"
            className="small"
            onClick={() => api.show(run.id, !run.shown).catch(complain)}
          >
            {run.shown ? "Hide" : "Show"}
          </button>
        </div>
      )}
      {report && <Gaps report={report} />}

      {open && report?.summary && <Markdown text={report.summary} />}
      {(open || run.status === "failed") && !run.earlier && <Log run={run} />}
      {open && !run.earlier && <Calls run={run} />}
      {open && run.earlier && (
        <p className="muted">
          Record <code>{run.id}</code>. A record keeps no log and no message.
        </p>
      )}
    </li>
  );
}

/**
 * The run's notices, and the files that it did not review. They show even if the card is closed.
 */
function Gaps({ report }: { report: Report }) {
  return (
    <>
      {report.notices.map((notice) => (
        <p key={notice} className="alert warning">
          <Literals text={sentence(inPageTerms(notice))} />
        </p>
      ))}
      {report.not_reviewed.length > 0 && (
        <details>
          <summary>{counted(report.not_reviewed.length, "file")} not reviewed</summary>
          <ul className="plain">
            {report.not_reviewed.map(({ path, reason }) => (
              <li key={path}>
                <code>{path}</code>: <Literals text={reason} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
