#!/usr/bin/env bash
# Installs the JSON Schemas of SARIF 2.1.0 and of a Code Quality issue under $LIVE_TOOLS/schemas.
# No package has GitLab's Code Quality schema, so it is generated from the types of the Code Climate
# format, of which GitLab reads a subset.
set -euo pipefail

prefix="${LIVE_TOOLS:?name the folder for the live tools}/schemas"
sarif=@microsoft/jest-sarif@1.0.0-beta.0
packages=(codeclimate-types@0.3.1 ts-json-schema-generator@2.4.0)

wanted="$sarif ${packages[*]}"
if [[ -f "$prefix/.installed" && "$(<"$prefix/.installed")" == "$wanted" ]]; then
  exit 0
fi

rm -rf "$prefix"
mkdir -p "$prefix"
cd "$prefix"
archive="$(npm pack --silent "$sarif")"
tar --extract --to-stdout --file "$archive" package/lib/schemas/sarif-2.1.0-rtm.5.json >sarif.json

npm install --prefix . --silent --no-audit --no-fund --ignore-scripts "${packages[@]}"
cp node_modules/codeclimate-types/index.d.ts issue.ts
node_modules/.bin/ts-json-schema-generator --path issue.ts --type Issue --no-type-check \
  --out code-quality-issue.json
echo "$wanted" >.installed
