// The area above the first file: notes on the whole change, or a message that there are no changes.

import { CircleCheck } from "lucide-react";
import { Thread } from "../notes/Thread";
import { FILE_TOP, WHOLE_REVIEW } from "../state/notes";
import { set, useStore } from "../state/store";
import { Empty, Literals } from "../ui/parts";

export function Overview() {
  const change = useStore((state) => state.change);
  return (
    <div className="overview">
      {change?.files.length === 0 && (
        <Empty icon={CircleCheck} title="No changes">
          <p>
            There is nothing to review in <Literals text={change.description} />.
          </p>
          <button type="button" onClick={() => set({ dialog: "change" })}>
            Choose another diff
          </button>
        </Empty>
      )}
      <Thread path={WHOLE_REVIEW} slot={FILE_TOP} />
    </div>
  );
}
