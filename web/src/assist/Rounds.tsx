// Parts of the Findings tab: what changed since the previous review, and the held-back findings.

import type { Round } from "../api/types";
import { isHeldBack } from "../state/notes";
import { set, useStore } from "../state/store";
import { sentence, visible } from "../ui/format";
import { Literals } from "../ui/parts";
import { ROUNDS } from "./FindingParts";

export function Rounds() {
  const findings = useStore((state) => state.results.findings);
  const closed = useStore((state) => state.results.closed);
  const chosen = useStore((state) => state.filter.round);
  const count = (round: Round) =>
    findings.filter((finding) => finding.round === round).length +
    (round === "fixed" ? closed.filter(({ fixed }) => fixed).length : 0);
  const rounds = Object.keys(ROUNDS) as Round[];
  if (!chosen && !closed.length && !rounds.some(count)) return null;
  const choose = (round: Round) =>
    set(({ filter }) => ({ filter: { ...filter, round: round === chosen ? null : round } }));

  return (
    <section className="rounds" aria-label="Since the review before">
      <h2>Since the review before</h2>
      <div>
        {rounds
          .filter((round) => round !== "not_found_again" || count(round) > 0 || round === chosen)
          .map((round) => (
            <button
              key={round}
              type="button"
              data-round={round}
              title={ROUNDS[round].meaning}
              aria-pressed={round === chosen}
              onClick={() => choose(round)}
            >
              <strong>{count(round)}</strong>{" "}
              {round === "standing" ? "standing" : ROUNDS[round].name}
            </button>
          ))}
      </div>
    </section>
  );
}

/** A pull request's earlier findings that the last review closes. */
export function ClosedFindings() {
  const all = useStore((state) => state.results.closed);
  const round = useStore((state) => state.filter.round);
  const closed = all.filter(({ fixed }) => !round || (round === "fixed" && fixed));
  return (
    closed.length > 0 && (
      <>
        <h2 className="section-title">Closed on the pull request</h2>
        <ul className="closed" aria-label="Closed findings">
          {closed.map(({ key, path, message, reason, fixed }) => (
            <li key={key}>
              <span className="line">
                <span className={fixed ? "tag added" : "tag"}>{fixed ? "fixed" : "closed"}</span>
                <span className="where">{visible(path ?? "Whole change")}</span>
              </span>
              <span>
                <Literals text={message.slice(0, 240)} />
              </span>
              <span className="muted">
                <Literals text={sentence(reason)} />
              </span>
            </li>
          ))}
        </ul>
      </>
    )
  );
}

export function HeldBackChip() {
  const shown = useStore((state) => state.filter.heldBack);
  const count = useStore(
    ({ results, draft }) => results.findings.filter((it) => isHeldBack(it, draft.decisions)).length,
  );
  return (
    count > 0 && (
      <button
        type="button"
        title="The model was not sure enough of these. Keep one to send it"
        aria-pressed={shown}
        onClick={() => set(({ filter }) => ({ filter: { ...filter, heldBack: !shown } }))}
      >
        {count} held back
      </button>
    )
  );
}
