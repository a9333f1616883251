// Picks what is reviewed: a diff type and its base, or a pull request.

import { type SubmitEvent, useEffect, useState } from "react";
import { api, problemOf } from "../api/client";
import type { Change, Problem, Source } from "../api/types";
import { showChange } from "../state/change";
import { flush } from "../state/draft";
import { set } from "../state/store";
import { SOURCES } from "../ui/format";
import { Alert, Dialog } from "../ui/parts";

export function ChangeDialog({ change }: { change: Change }) {
  const shown = change.pull_request ? null : (change.source ?? "branch");
  const [source, setSource] = useState<Source | null>(shown);
  const [base, setBase] = useState("");
  const [url, setUrl] = useState(change.pull_request?.url ?? "");
  const [branches, setBranches] = useState<string[]>([]);
  const [problem, setProblem] = useState<Problem | null>(null);
  const [busy, setBusy] = useState(false);
  useEffect(() => {
    api.branches().then(setBranches, (error) => setProblem(problemOf(error)));
  }, []);

  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    setBusy(true);
    try {
      await flush();
      const against = source && SOURCES[source].hasBase && base.trim() ? base.trim() : undefined;
      const chosen = await api.choose(source ? { source, base: against } : { pull_request: url });
      set({ dialog: null });
      await showChange(chosen);
    } catch (error) {
      setProblem(problemOf(error));
      setBusy(false);
    }
  };
  const option = (value: Source | null, name: string, meaning: string) => (
    <label key={name} className="check">
      <input
        type="radio"
        name="source"
        data-first={source === value || undefined}
        checked={source === value}
        onChange={() => setSource(value)}
      />
      <strong>{name}</strong>
      <span className="muted">{meaning}</span>
    </label>
  );

  return (
    <Dialog title="What to review">
      <form onSubmit={submit}>
        <div className="dialog-body">
          <fieldset className="sources" aria-label="Diff type">
            {Object.entries(SOURCES).map(([value, { name, meaning }]) =>
              option(value as Source, name, meaning),
            )}
            {option(null, "Pull request", "On GitHub, GitLab, Bitbucket, Azure DevOps or Gitea")}
          </fieldset>
          <div className="fields">
            {source ? (
              <label className="wide">
                Base branch or commit
                <input
                  list="branches"
                  spellCheck={false}
                  disabled={!SOURCES[source].hasBase}
                  placeholder={(!change.pull_request && change.base) || "The default branch"}
                  value={base}
                  onChange={(event) => setBase(event.target.value)}
                />
                <datalist id="branches">
                  {branches.map((branch) => (
                    <option key={branch} value={branch} />
                  ))}
                </datalist>
              </label>
            ) : (
              <label className="wide">
                Address or number
                <input
                  required
                  spellCheck={false}
                  placeholder="https://github.com/owner/project/pull/12"
                  value={url}
                  onChange={(event) => setUrl(event.target.value.trim())}
                />
              </label>
            )}
          </div>
          <Alert problem={problem} />
        </div>
        <div className="dialog-actions">
          <span className="spacer" />
          <button type="submit" className="primary" disabled={busy}>
            {busy ? "Loading…" : "Show the diff"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
