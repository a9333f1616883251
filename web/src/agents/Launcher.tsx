// Picks an agent and its options, and starts it.

import { Play, RefreshCw } from "lucide-react";
import { type SubmitEvent, useCallback, useEffect, useState } from "react";
import { api, problemOf } from "../api/client";
import type { Agent, Harness, Order, Problem } from "../api/types";
import { useModelOf } from "../assist/api";
import { ProfileField, profileOf } from "../assist/ProfileField";
import { prefer } from "../state/connect";
import { once } from "../state/once";
import { useStore } from "../state/store";
import { agentName } from "../ui/format";
import { Alert, ProblemText } from "../ui/parts";

const AGENTS: Record<Agent, { about: string; harness?: string }> = {
  review: { about: "The standard review, on any harness." },
  claude: { about: "Claude Code explores the project, then reports.", harness: "claudecode" },
  codex: { about: "Codex explores the project, then reports.", harness: "codex" },
  tour: { about: "A guided walk through the change, with a checklist." },
};

const MODELS: Record<string, string[]> = { claudecode: ["opus", "sonnet", "haiku"] };

/**
 * The cached list of harnesses. Asking each program for its version is slow, so the list is kept
 * when the user leaves the Agents tab.
 */
let known: Harness[] | null = null;

/** The model that was typed for each harness. It is kept when the agent or the tab changes. */
const typedModels = new Map<string | undefined, string>();

/** The form's last choices. They are kept outside it, because questions and fixes use them too. */
let lastPicked: Partial<Order> = {};

export function Launcher({ onStart }: { onStart: (id: string) => void }) {
  const preferences = useStore((state) => state.preferences);
  const profile = useStore(profileOf);
  const isEmpty = useStore((state) => state.change?.files.length === 0);
  const [harnesses, setHarnesses] = useState(known);
  const [problem, setProblem] = useState<Problem | null>(null);
  const [picked, setPicked] = useState(lastPicked);
  useEffect(() => {
    lastPicked = picked;
  }, [picked]);

  const survey = useCallback(async () => {
    setHarnesses(null);
    try {
      known = await api.harnesses();
      setHarnesses(known);
    } catch (error) {
      setProblem(problemOf(error));
    }
  }, []);
  useEffect(() => {
    if (!known) void survey();
  }, [survey]);

  const agents = Object.keys(AGENTS) as Agent[];
  const agent = picked.agent ?? agents.find((agent) => agent === preferences.agent) ?? "review";
  const harnessFor = (agent: Agent, name?: string) =>
    harnesses?.find((harness) => harness.name === (AGENTS[agent].harness ?? name)) ??
    harnesses?.find((harness) => harness.preferred) ??
    harnesses?.[0];
  const harness = harnessFor(agent, picked.harness);
  const remembered = (option: string) => preferences[`${harness?.name}.${option}`];
  const effort = picked.effort ?? remembered("effort") ?? "";
  const order: Order = {
    agent,
    harness: harness?.name ?? "",
    model: typedModels.get(harness?.name) ?? remembered("model") ?? "",
    effort: harness?.efforts.includes(effort) ? effort : "",
    fast: picked.fast ?? harness?.fast ?? false,
    profile: agent === "review" ? profile : "",
  };
  const pick = (change: Partial<Order>) => setPicked({ ...picked, ...change });
  // These harnesses are ready as soon as they are told which model to use.
  const takesAnyModel = ["api", "local"].includes(order.harness) && order.model !== "";
  const ready = !!harness && (harness.ready || takesAnyModel);
  useModelOf(ready ? order : undefined);

  const start = async (event: SubmitEvent) => {
    event.preventDefault();
    try {
      await once("start", async () => onStart((await api.start(order)).id));
      setProblem(null);
      prefer("agent", agent);
      prefer(`${order.harness}.model`, order.model);
      prefer(`${order.harness}.effort`, order.effort);
    } catch (error) {
      setProblem(problemOf(error));
    }
  };

  return (
    <form className="launcher" aria-label="Start an agent" onSubmit={start}>
      <fieldset className="choices" aria-label="Agent">
        {agents.map((choice) => (
          <label key={choice} data-ready={harnessFor(choice)?.ready}>
            <input
              type="radio"
              name="agent"
              checked={choice === agent}
              onChange={() => setPicked({ agent: choice, harness: picked.harness })}
            />
            {agentName(choice)}
          </label>
        ))}
      </fieldset>
      <p className="muted">{AGENTS[agent].about}</p>

      {harness && (
        <div className="fields">
          {!AGENTS[agent].harness && (
            <label className="wide">
              Harness
              <select
                value={harness.name}
                onChange={(event) => setPicked({ agent, harness: event.target.value })}
              >
                {harnesses?.map(({ name, ready }) => (
                  <option key={name} value={name}>
                    {ready ? name : `${name} (not ready)`}
                  </option>
                ))}
              </select>
            </label>
          )}
          <label>
            Model
            <input
              list="models"
              spellCheck={false}
              placeholder={harness.model ?? "Default"}
              value={order.model}
              onChange={(event) => {
                const model = event.target.value.trim();
                typedModels.set(harness.name, model);
                pick({ model });
              }}
            />
            <datalist id="models">
              {MODELS[harness.name]?.map((model) => (
                <option key={model} value={model} />
              ))}
            </datalist>
          </label>
          {harness.efforts.length > 0 && (
            <label>
              Effort
              <select
                value={order.effort}
                onChange={(event) => pick({ effort: event.target.value })}
              >
                <option value="">Default</option>
                {harness.efforts.map((effort) => (
                  <option key={effort}>{effort}</option>
                ))}
              </select>
            </label>
          )}
          {agent === "review" && <ProfileField />}
          {harness.fast !== null && (
            <label className="check wide">
              <input
                type="checkbox"
                checked={order.fast}
                onChange={(event) => pick({ fast: event.target.checked })}
              />
              Fast mode
            </label>
          )}
        </div>
      )}

      {harness?.problem && !ready && (
        <div className="alert warning">
          <ProblemText problem={harness.problem} />
          <button type="button" className="small" onClick={survey}>
            <RefreshCw /> Check again
          </button>
        </div>
      )}
      <Alert problem={problem} />
      <button type="submit" className="primary" disabled={!ready || isEmpty}>
        <Play /> {harnesses ? `Start ${agentName(agent)}` : "Looking for agents…"}
      </button>
    </form>
  );
}
