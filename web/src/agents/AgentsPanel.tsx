// The Agents tab: a form to start an agent, then this page's jobs and the earlier runs.

import type { Run } from "../api/types";
import { set, useStore } from "../state/store";
import { Launcher } from "./Launcher";
import { RunCard } from "./RunCard";

const toggle = (id: string) =>
  set(({ openRuns }) => ({ openRuns: openRuns.symmetricDifference(new Set([id])) }));

export function AgentsPanel() {
  const runs = useStore((state) => state.runs);
  const open = useStore((state) => state.openRuns);

  const list = (title: string, runs: Run[]) =>
    runs.length > 0 && (
      <>
        <h2 className="section-title">{title}</h2>
        <ul className="runs" aria-label={title}>
          {runs.map((run) => (
            <RunCard key={run.id} run={run} open={open.has(run.id)} onToggle={toggle} />
          ))}
        </ul>
      </>
    );

  return (
    <>
      <Launcher onStart={toggle} />
      {list(
        "Jobs",
        runs.filter((run) => !run.earlier),
      )}
      {list(
        "Earlier runs",
        runs.filter((run) => run.earlier),
      )}
    </>
  );
}
