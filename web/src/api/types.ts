// The types that the server sends and accepts. `docs/review-page-api.md` describes the routes.

import type { SavedDraft } from "./generated";

export type * from "./generated";

/** The user's own part of the saved draft. */
export type Draft = Omit<SavedDraft, "revision" | "notices">;
