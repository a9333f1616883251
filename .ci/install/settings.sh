#!/usr/bin/env bash
# Installs the shells and jq, for the live tests of completions and of the example runbooks.
set -euo pipefail

prefix="${LIVE_TOOLS:?names the folder for the live tools}/settings"
packages=(bash=5.2.37 zsh=5.9 fish=4.6.0 powershell=7.6.6 jq=1.8.2)

if [[ "$(cat "$prefix/.installed" 2>/dev/null)" != "${packages[*]}" ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$prefix/.installed"
fi
