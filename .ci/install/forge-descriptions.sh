#!/usr/bin/env bash
# Installs the API descriptions of GitHub, both Bitbuckets and Azure DevOps under
# $LIVE_TOOLS/forge-descriptions, and compiles the program that checks the fakes against them.
# Atlassian publishes no package with its descriptions, so types that were generated from them are
# used instead. Microsoft's descriptions come from its own generated client.
set -euo pipefail

prefix="${LIVE_TOOLS:?name the folder for the live tools}/forge-descriptions"
sources="$(cd "$(dirname "$0")/../../tests/cli/forges/descriptions" && pwd)"
packages=(
  @coderabbitai/bitbucket@1.1.4
  azure-devops-extension-api@5.276.0
  @octokit/openapi-types@30.0.0
  @octokit/graphql-schema@16.0.0
  graphql@16.11.0
  # Later versions have no compiler API.
  typescript@5.9.3
  @types/node@20.19.43
)

if [[ "$(cat "$prefix/.installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  rm -rf "$prefix"
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --silent --no-audit --no-fund --ignore-scripts "${packages[@]}"
  echo "${packages[*]}" >"$prefix/.installed"
fi

cd "$prefix"
cp "$sources"/*.mts .
node_modules/.bin/tsc --strict --noUncheckedIndexedAccess --skipLibCheck --module nodenext \
  --target es2023 check.mts
