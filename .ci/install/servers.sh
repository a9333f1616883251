#!/usr/bin/env bash
# Installs Ollama and llama.cpp under $LIVE_TOOLS/servers, with the smallest real chat model in
# Ollama's store (`models/`, as `smol`) and as `smol.gguf`.
set -euo pipefail

folder=${LIVE_TOOLS:?names the folder for the live tests}/servers
# Use separate prefixes: if Ollama shares one with llama.cpp, it crashes when it loads a model.
create=(micromamba create --yes --quiet --channel conda-forge --prefix)
[ -x "$folder/env/bin/llama-server" ] || "${create[@]}" "$folder/env" 'llama.cpp=9222=cpu*'
[ -x "$folder/ollama/bin/ollama" ] || "${create[@]}" "$folder/ollama" 'ollama=0.24.0=cpu*'
[ -f "$folder/smol.gguf" ] && exit

"$(dirname "$0")/model.sh"
[ -d "$LIVE_TOOLS/model/smol" ] || exit 0
scratch=$(mktemp -d)
ollama=(env "HOME=$scratch" "OLLAMA_MODELS=$folder/models" OLLAMA_NO_CLOUD=1 "$folder/ollama/bin/ollama")
OLLAMA_HOST=127.0.0.1:0 "${ollama[@]}" serve >"$scratch/log" 2>&1 &
server=$!
trap 'kill "$server"; wait "$server" || true; rm -rf "$scratch"' EXIT
until OLLAMA_HOST=$(grep -o 'Listening on 127[0-9.:]*' "$scratch/log" | cut -d ' ' -f 3); do
    kill -0 "$server" || { cat "$scratch/log" >&2; exit 1; }
    sleep 0.2
done
export OLLAMA_HOST

# Use one thread, because several would spin while waiting for each other on a busy machine.
printf '%s\n' "FROM $LIVE_TOOLS/model/smol" 'PARAMETER num_thread 1' 'PARAMETER temperature 0' \
    >"$scratch/Modelfile"
"${ollama[@]}" create smol --file "$scratch/Modelfile" 2>"$scratch/create" ||
    { tail -n 5 "$scratch/create" >&2; exit 1; }
ln "$("${ollama[@]}" show smol --modelfile | sed -n 's/^FROM //p')" "$folder/smol.gguf"
