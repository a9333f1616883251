// Where the threads of questions are drawn.

import type { Draft, Place, Results } from "../api/types";
import { lastAnswer, type State } from "../state/store";

let placed: [id: string, place: Place][] = [];

const placedQuestions = lastAnswer(
  (questions: Draft["questions"], answers: Results["answers"], editing: string | null) => {
    const now = Object.entries(questions)
      .filter(([id, { body }]) => id === editing || body.trim() || answers[id]?.length)
      .map(([id, { place }]): [string, Place] => [id, place])
      .sort(([one], [other]) => (one < other ? -1 : 1));
    // Return the same array if only the text changed, so that typing does not lay the diff out
    // again.
    if (JSON.stringify(now) !== JSON.stringify(placed)) placed = now;
    return placed;
  },
);

/** Where the questions are drawn. An empty thread is drawn only while its text box is open. */
export const questionPlaces = ({ draft, results, editing }: State) =>
  placedQuestions(draft.questions, results.answers, editing);

/** The places that the answers cite. They must be drawn even if they are outside the diff. */
export const citedPlaces = (state: State) =>
  questionPlaces(state)
    .flatMap(([id]) => state.results.answers[id] ?? [])
    .flatMap(({ answer }) => answer?.references ?? [])
    .filter(({ holds, place }) => holds !== false && !place.outdated)
    .map(({ place }) => place);
