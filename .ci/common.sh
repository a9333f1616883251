# shellcheck shell=bash
# Shared by the scripts in this folder.

# Where the programs and models that the checks need are installed.
export LIVE_TOOLS="${LIVE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/junior-live}"
mkdir -p "$LIVE_TOOLS"

# Most tests wait for other processes part of the time, so run two threads per core.
export RUST_TEST_THREADS="${RUST_TEST_THREADS:-$((2 * $(nproc)))}"

# step NAME COMMAND...: runs the command under a heading, and says how long it took.
step() {
  local name=$1 started=$SECONDS
  shift
  printf '\n== %s\n' "$name"
  "$@"
  printf '== %s: %d s\n' "$name" $((SECONDS - started))
}

debian_install() {
  local as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update --quiet
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes \
    --no-install-recommends "$@"
}
