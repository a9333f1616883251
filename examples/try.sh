#!/bin/sh
# Builds junior and has it review the example shop, with no key and no other program.
# With no argument it runs a tiny model, and then shows a stored review by a strong one.
# Any arguments are flags for `junior run`, which name a model to use instead.
set -eu

project=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

review() {
  cargo run --release --locked --manifest-path "$project/Cargo.toml" -- \
    run --project-dir "$scratch/shop" --fail-on never "$@"
}

sh "$project/examples/shop.sh" "$scratch/shop" >&2
if [ $# -gt 0 ]; then
  review "$@"
  exit
fi

(
  # A short answer leaves room for the whole change in this model's small window.
  export JUNIOR_MAX_TOKENS_PER_AGENT=500
  review --harness local --model HuggingFaceTB/SmolLM2-135M-Instruct
)

cat >&2 <<'TEXT'

That was a live run, but a model so small cannot review code.
Next is a STORED review of the same change, which a strong model wrote earlier.

TEXT
cp "$project/examples/shop/strong-answer.json" "$scratch"
(
  export CARGO_TERM_QUIET=true JUNIOR_COMMAND='cat ../strong-answer.json'
  review --harness command --format text --quiet >&2
)

cat >&2 <<'TEXT'

That review was stored. For a live one like it, with Claude Code logged in:

  sh examples/try.sh --harness claudecode

You can also name `--harness codex`, or `--harness api` with ANTHROPIC_API_KEY,
OPENAI_API_KEY or GEMINI_API_KEY set.
TEXT
