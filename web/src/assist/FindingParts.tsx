// The extra parts of a finding's card: its status since the last review, its confidence, origin and
// id, and the buttons that ask the model.

import { Sparkles, WandSparkles } from "lucide-react";
import type { Finding, Round } from "../api/types";
import { useStore } from "../state/store";
import { copy } from "../ui/clipboard";
import { visible } from "../ui/format";
import { canPropose, proposeFix } from "./proposals";
import { askAboutFinding } from "./questions";

export const ROUNDS: Record<Round, { name: string; tone: string; meaning: string }> = {
  fixed: {
    name: "fixed",
    tone: "added",
    meaning: "Its code has changed, and the last review does not report it",
  },
  new: { name: "new", tone: "agreed", meaning: "The review before did not report it" },
  standing: { name: "still stands", tone: "warning", meaning: "The last review reports it again" },
  not_found_again: {
    name: "not found again",
    tone: "",
    meaning: "The last review does not report it, but its lines are as they were",
  },
};

export function RoundTag({ round }: { round: Round | null }) {
  return (
    round && (
      <span className={`tag ${ROUNDS[round].tone}`} title={ROUNDS[round].meaning}>
        {ROUNDS[round].name}
      </span>
    )
  );
}

export const percent = (share: number) => `${Math.round(share * 100)}%`;

export function FindingFacts({ finding }: { finding: Finding }) {
  const { confidence, origin, id } = finding;
  return (
    <span className="facts">
      {confidence !== null && (
        <span title="How sure the model is that the fault is real">{percent(confidence)} sure</span>
      )}
      {origin && <span>from {visible(origin)}</span>}
      {id && (
        <button
          type="button"
          className="reference"
          aria-label={`Copy the id ${id}`}
          title="Copy the id, for `junior fix`, `junior ask` or `junior dismiss`"
          onClick={() => copy(id)}
        >
          {visible(id)}
        </button>
      )}
    </span>
  );
}

export function AssistButtons({ finding }: { finding: Finding }) {
  const canFix = useStore((state) => canPropose(state, finding));
  const check = useStore((state) => state.results.check);
  const checked = check === null ? "" : `, runs \`${check}\``;
  return (
    <>
      <button
        type="button"
        title="Ask the model about it (q)"
        onClick={() => askAboutFinding(finding)}
      >
        <Sparkles /> Ask
      </button>
      {canFix && (
        <button
          type="button"
          title={`The agent writes a patch${checked} and reviews the result. Nothing is applied yet (f)`}
          onClick={() => proposeFix(finding)}
        >
          <WandSparkles /> Have it fixed
        </button>
      )}
    </>
  );
}
