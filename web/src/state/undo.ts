// The undo stack.

import { once } from "./once";
import { complain, get, say, set } from "./store";

const MAX_STEPS = 100;

/** Adds an undo step for what was just done. `name` describes it, such as "Delete the comment". */
export function undoable(name: string, takeBack: () => unknown) {
  set(({ undoSteps, toast }) => ({
    undoSteps: [...undoSteps, { name, takeBack }].slice(-MAX_STEPS),
    // Close a toast with an Undo button, which would now undo a different step.
    toast: toast?.offersUndo ? null : toast,
  }));
}

/** The text that an undo brings back, followed by whatever was typed in its place since. */
export function withTypedSince(old: string | null | undefined, typed: string | null | undefined) {
  return old && typed && old !== typed ? `${old}\n${typed}` : typed || old;
}

/** Shows a toast about the latest step, with an Undo button. */
export function sayUndoable(message: string) {
  set({ toast: { message, hint: null, tone: "plain", offersUndo: true } });
}

export function undo() {
  return once("undo", async () => {
    const step = get().undoSteps.at(-1);
    if (!step) return say("There is nothing to undo");
    set(({ undoSteps }) => ({ undoSteps: undoSteps.slice(0, -1) }));
    try {
      await step.takeBack();
      say(`Undone: ${step.name}`);
    } catch (error) {
      complain(error);
    }
  });
}
