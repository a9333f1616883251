// The existing threads of a pull request.

import { GitPullRequest } from "lucide-react";
import type { PostedThread } from "../api/types";
import { Outdated } from "../notes/parts";
import { set, useStore } from "../state/store";
import { counted, extent, moment, visible } from "../ui/format";
import { Markdown } from "../ui/Markdown";

/**
 * The cards for the threads at one place. Threads on the whole pull request share one card, so that
 * they do not push the diff down.
 */
export function PostedThreads({ threads }: { threads: PostedThread[] }) {
  const [first] = threads;
  if (first?.place.path === null) {
    const [head, ...rest] = threads.flatMap((thread) => thread.comments);
    return head && <PostedCard thread={{ ...first, resolved: false, comments: [head, ...rest] }} />;
  }
  return threads.map((thread) => <PostedCard key={nameOf(thread)} thread={thread} />);
}

const nameOf = ({ place, comments: [first] }: PostedThread) =>
  JSON.stringify([place.path, first.author, first.created_at, first.body]);

function PostedCard({ thread }: { thread: PostedThread }) {
  const { place, resolved, repeats, comments } = thread;
  const name = nameOf(thread);
  const isCopy = repeats && comments.length === 1;
  const startsOpen = place.path !== null && !resolved && !place.outdated && !isCopy;
  const open = useStore((state) => state.openThreads.get(name) ?? startsOpen);
  const authors = [...new Set(comments.map(({ author }) => author || "Deleted account"))];

  return (
    <article className="card posted" aria-label={`Thread of the pull request, ${extent(place)}`}>
      <details
        open={open}
        onToggle={({ currentTarget }) => {
          const now = currentTarget.open;
          if (now !== open)
            set((state) => ({ openThreads: new Map(state.openThreads).set(name, now) }));
        }}
      >
        <summary className="card-title">
          <GitPullRequest />
          <strong>{visible(authors.slice(0, 3).join(", "))}</strong>
          {resolved && <span className="tag agreed">resolved</span>}
          {place.outdated && <Outdated />}
          <span className="muted">
            {isCopy ? "posted to" : `${counted(comments.length, "comment")} on`} the pull request
            {place.line !== null && ` · ${extent(place).toLowerCase()}`}
          </span>
        </summary>
        {open && (
          <div className="card-body">
            {comments.map(({ author, body, created_at }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: comments keep their order
              <div key={index} className="exchange">
                <p className="muted byline">
                  {visible(author)}
                  {created_at !== null && ` · ${moment(created_at)}`}
                </p>
                <Markdown text={body} />
              </div>
            ))}
          </div>
        )}
      </details>
    </article>
  );
}
