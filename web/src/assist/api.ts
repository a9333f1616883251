// The server's routes for questions, the model's fixes and the team's dismissals.

import { useEffect } from "react";
import { call } from "../api/client";
import type { Order } from "../api/types";

const path = (...steps: string[]) => steps.map(encodeURIComponent).join("/");

/** The last choices in the Agents tab. If there are none, the settings choose the model. */
let order: Order | undefined;

export function useModelOf(chosen: Order | undefined) {
  useEffect(() => {
    order = chosen;
  });
}

export const assistApi = {
  ask: (id: string, question: string) =>
    call<null>("POST", path("questions", id), { question, order }),
  propose: (key: string) => call<null>("POST", path("proposals", key), { order }),
  apply: (key: string, is: boolean) => call<null>("PUT", path("proposals", key, "applied"), is),
  discard: (key: string, is: boolean) => call<null>("PUT", path("proposals", key, "discarded"), is),
  cancel: (task: string) => call<null>("POST", path("tasks", task, "cancel")),
  remember: (key: string, reason: string) =>
    call<string>("POST", path("dismissals", key), { reason }),
};
