// Lists of the user's questions and the pull request's open threads. Each row links to its lines.

import { GitPullRequest, type LucideIcon, Sparkles } from "lucide-react";
import type { Place } from "../api/types";
import { goToPlace } from "../state/actions";
import { useStore } from "../state/store";
import { location } from "../ui/format";
import { Literals } from "../ui/parts";

type Row = { id: string; place: Place; text: string };

export function ThreadLists() {
  const questions = useStore((state) => state.draft.questions);
  const answers = useStore((state) => state.results.answers);
  const posted = useStore((state) => state.results.threads);
  const asked = Object.entries(questions)
    .map(([id, { place, body }]) => ({ id, place, text: answers[id]?.[0]?.question ?? body }))
    .filter(({ text }) => text.trim());
  const open = posted
    .filter(
      (it) => it.place.path !== null && !it.resolved && (!it.repeats || it.comments.length > 1),
    )
    .map(({ place, comments: [first] }, index) => {
      return { id: `${index}`, place, text: `${first.author}: ${first.body}` };
    });
  return (
    <>
      <Rows title="Your questions" icon={Sparkles} rows={asked} />
      <Rows title="Open threads of the pull request" icon={GitPullRequest} rows={open} />
    </>
  );
}

function Rows(props: { title: string; icon: LucideIcon; rows: Row[] }) {
  return (
    props.rows.length > 0 && (
      <>
        <h2 className="section-title">{props.title}</h2>
        <ul className="rows" aria-label={props.title}>
          {props.rows.map(({ id, place, text }) => (
            <li key={id}>
              <button type="button" onClick={() => goToPlace(place)}>
                <span className="line">
                  <props.icon />
                  <span className="where">{location(place)}</span>
                </span>
                <span className="gist">
                  <Literals text={text.slice(0, 240).replaceAll("**", "")} />
                </span>
              </button>
            </li>
          ))}
        </ul>
      </>
    )
  );
}
