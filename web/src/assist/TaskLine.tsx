// A question or a fix that the model is working on, or that has failed.

import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { complain, useStore } from "../state/store";
import { Literals, ProblemText } from "../ui/parts";
import { assistApi } from "./api";

/** A task's progress or error. `children` are the buttons to show beside an error. */
export function TaskLine({ name, children }: { name: string; children?: ReactNode }) {
  const task = useStore((state) => state.results.tasks[name]);
  const step = useStore((state) => state.steps[name]);
  const connected = useStore((state) => state.connected);
  if (!task) return null;
  if (task.error) {
    return (
      <div className="alert" role="alert">
        <ProblemText problem={task.error} />
        {children && <div className="line">{children}</div>}
      </div>
    );
  }
  if (!connected) return <p className="muted">The server stopped before the model was done.</p>;
  return (
    <div className="line task">
      <LoaderCircle className="spin" />
      <span className="muted" role="status">
        <Literals
          text={`${name.startsWith("fix:") ? "Writing a fix" : "Answering"}${step ? `: ${step}` : ""}`}
        />
      </span>
      <button
        type="button"
        className="small"
        onClick={() => assistApi.cancel(name).catch(complain)}
      >
        Cancel
      </button>
    </div>
  );
}
