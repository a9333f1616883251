// The bar at the top: what is under review, and the ways to end it.

import {
  Check,
  ChevronDown,
  Contrast,
  GitBranch,
  GitPullRequest,
  Keyboard,
  Send,
} from "lucide-react";
import type { Change } from "../api/types";
import { countToSend, finish } from "../send/SendDialog";
import { prefer } from "../state/connect";
import { complain, get, set, useStore } from "../state/store";
import { SOURCES, sentence, visible } from "../ui/format";
import { IconButton } from "../ui/parts";

/** Switches between light and dark. Switching to the system's theme follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = system === "dark" ? "light" : "dark";
  prefer("theme", get().preferences.theme === other ? "system" : other);
}

export function TopBar({ change }: { change: Change }) {
  const count = useStore(countToSend);
  const busy = useStore((state) => state.runs.some((run) => run.status === "running"));
  const { pull_request, source, branch, base } = change;
  const showsBase = base !== "" && (!source || SOURCES[source].hasBase);
  const kind = pull_request ? "Pull request" : source ? SOURCES[source].name : "Stored run";
  const openSend = () => set({ dialog: "send" });
  // Approving discards feedback, so if there is any, or a job is running, show the dialog first.
  const approve = () => (count || busy ? openSend() : finish("approve", false).catch(complain));

  return (
    <header className="top">
      <svg className="logo" viewBox="0 0 24 24" role="img" aria-label="junior">
        <rect width="24" height="24" rx="6" />
        <path d="M13.5 6.5v.01M13.5 10.5v4.5a3 3 0 0 1-4.5 2.6" />
      </svg>
      <h1>
        {pull_request ? (
          <a href={pull_request.url} target="_blank" rel="noopener noreferrer">
            {visible(pull_request.title || pull_request.url)}
          </a>
        ) : (
          visible(change.project)
        )}
      </h1>
      <button
        type="button"
        className="picker"
        aria-haspopup="dialog"
        title={sentence(change.description)}
        onClick={() => set({ dialog: "change" })}
      >
        {pull_request ? <GitPullRequest /> : <GitBranch />}
        {kind}
        <span className="refs">
          {visible(showsBase ? `${base} ← ${branch || "HEAD"}` : branch)}
        </span>
        <ChevronDown />
      </button>
      <span className="spacer" />
      <IconButton icon={Contrast} label="Switch between light and dark" onClick={switchTheme} />
      <IconButton
        icon={Keyboard}
        label="Keys"
        shortcut="?"
        onClick={() => set({ dialog: "keys" })}
      />
      <button type="button" className="approve" onClick={approve}>
        <Check /> <span className="word">Approve</span>
      </button>
      <button type="button" className="primary" aria-haspopup="dialog" onClick={openSend}>
        <Send /> <span className="word">Send feedback</span>
        {count > 0 && <span className="count">{count}</span>}
      </button>
    </header>
  );
}
