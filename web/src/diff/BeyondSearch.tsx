// Notices about what the diff's search does not cover: the notes, and the diffs that are not
// loaded.

import { goToComment, goToFinding } from "../state/actions";
import { loadLargeFile } from "../state/change";
import { keyOf, shownFindings, wordingOf } from "../state/notes";
import { complain, useStore } from "../state/store";
import { counted, location } from "../ui/format";

const MAX_LISTED = 4;

export function BeyondSearch({ query }: { query: string }) {
  const findings = useStore(shownFindings);
  const { comments, decisions } = useStore((state) => state.draft);
  const files = useStore((state) => state.change?.files) ?? [];
  const patches = useStore((state) => state.patches);

  const holds = (...texts: (string | null)[]) =>
    texts.some((text) => text?.toLowerCase().includes(query.toLowerCase()));
  const notes = [
    ...findings
      .filter((finding) => holds(...Object.values(wordingOf(finding, decisions))))
      .map((it) => ({ id: keyOf(it), place: it.place, show: () => goToFinding(it) })),
    ...Object.entries(comments)
      .filter(([, { body, suggestion }]) => holds(body, suggestion))
      .map(([id, { place }]) => ({ id, place, show: () => goToComment(id) })),
  ];
  const unloaded = files.filter((file) => file.load !== "eager" && !patches.has(file.digest));
  const loadable = unloaded.filter((file) => file.load === "on_request");
  const load = async () => {
    for (const { path } of loadable) await loadLargeFile(path);
  };

  return (
    <>
      {notes.length > 0 && (
        <div className="notice" role="status">
          <p>Also found in {counted(notes.length, "note")}, which the count leaves out.</p>
          {notes.slice(0, MAX_LISTED).map(({ id, place, show }) => (
            <button key={id} type="button" className="small" onClick={show}>
              {location(place)}
            </button>
          ))}
        </div>
      )}
      {unloaded.length > 0 && (
        <div className="notice warning" role="status">
          <p>The search leaves out {counted(unloaded.length, "large diff")}.</p>
          {loadable.length > 0 && (
            <button type="button" className="small" onClick={() => load().catch(complain)}>
              Load and search {counted(loadable.length, "diff")}
            </button>
          )}
        </div>
      )}
    </>
  );
}
