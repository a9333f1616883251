#!/usr/bin/env bash
# Installs Claude Code, Codex, pi and Gemini CLI, with the Node, rg and fd that they need, under
# $LIVE_TOOLS/agents. The programs end up in its bin/.
set -euo pipefail

prefix="${LIVE_TOOLS:?name the folder for the live tools}/agents"
conda_packages=(nodejs=22.22.3 ripgrep=15.2.0 fd-find=10.4.2)
npm_packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.3
  @earendil-works/pi-coding-agent@1.10.0
  @google/gemini-cli@0.72.0
)
# An old Claude Code, installed in old/bin/, which junior must refuse as too old.
old_package=@anthropic-ai/claude-code@1.0.96

wanted="${conda_packages[*]} ${npm_packages[*]} $old_package"
if [[ -f "$prefix/.installed" && "$(<"$prefix/.installed")" == "$wanted" ]]; then
  exit 0
fi

rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${conda_packages[@]}"
export PATH="$prefix/bin:$PATH"
npm install --global --prefix "$prefix" --no-audit --no-fund "${npm_packages[@]}"
npm install --global --prefix "$prefix/old" --no-audit --no-fund --omit optional "$old_package"
echo "$wanted" >"$prefix/.installed"
