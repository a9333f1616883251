// The whole page.

import { CircleCheck, CircleX, Send } from "lucide-react";
import { Component, type ReactNode, useEffect } from "react";
import { problemOf } from "../api/client";
import type { Change, Problem } from "../api/types";
import { DiffPane } from "../diff/DiffPane";
import { Toolbar } from "../diff/Toolbar";
import { focusDiff } from "../diff/viewer";
import { FileTree } from "../files/FileTree";
import { pasteToEditor, refocusEditor } from "../notes/typing";
import { SendDialog } from "../send/SendDialog";
import { dropSecondClick } from "../state/once";
import { useStore } from "../state/store";
import { Empty, ProblemText } from "../ui/parts";
import { ChangeDialog } from "./ChangeDialog";
import { KeysDialog } from "./KeysDialog";
import { onKey } from "./keys";
import { useLayout } from "./layout";
import { Notices, Toast } from "./Notices";
import { SidePanel } from "./SidePanel";
import { TopBar } from "./TopBar";

export function App() {
  const change = useStore((state) => state.change);
  const fatal = useStore((state) => state.fatal);
  const ended = useStore((state) => state.ended);
  const theme = useStore((state) => state.preferences.theme);
  useEffect(() => {
    document.documentElement.dataset.theme = theme ?? "system";
  }, [theme]);

  if (ended) {
    const approved = ended === "approve";
    return (
      <main className="alone">
        <Empty icon={approved ? CircleCheck : Send} title={approved ? "Approved" : "Feedback sent"}>
          <p>The review has ended. You can close this tab.</p>
        </Empty>
      </main>
    );
  }
  if (fatal) return <Broken problem={fatal} />;
  return <Guard>{change && <Review change={change} />}</Guard>;
}

function Review({ change }: { change: Change }) {
  const panels = useStore((state) => state.panels);
  const dialog = useStore((state) => state.dialog);
  const layout = useLayout();
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("keydown", onKey, { signal });
    addEventListener("paste", pasteToEditor, { signal });
    addEventListener("click", refocusEditor, { signal });
    for (const name of ["mousedown", "click"] as const) {
      addEventListener(name, dropSecondClick, { signal, capture: true });
    }
    return () => listening.abort();
  }, []);
  useEffect(() => {
    if (!dialog && document.activeElement === document.body) focusDiff();
  }, [dialog]);

  return (
    <div className="page">
      <title>{`${change.pull_request?.title || change.branch || change.project} · junior`}</title>
      <TopBar change={change} />
      {panels.files && <FileTree />}
      <main>
        <Toolbar layout={layout} />
        <Notices />
        <DiffPane layout={layout} />
        <Toast />
      </main>
      {panels.side && <SidePanel />}
      {dialog === "change" && <ChangeDialog change={change} />}
      {dialog === "send" && <SendDialog />}
      {dialog === "keys" && <KeysDialog />}
    </div>
  );
}

function Broken({ problem }: { problem: Problem }) {
  return (
    <main className="alone">
      <Empty icon={CircleX} title="The review cannot be shown">
        <ProblemText problem={problem} />
        <button type="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    </main>
  );
}

/** An error boundary. Without it, an error in rendering would leave a blank page. */
class Guard extends Component<{ children: ReactNode }, { problem?: Problem }> {
  state: { problem?: Problem } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: problemOf(error) };
  }

  render() {
    return this.state.problem ? <Broken problem={this.state.problem} /> : this.props.children;
  }
}
