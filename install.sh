#!/bin/sh
# Installs a released junior, with its man pages and completions, after checking its checksum.
#
#   JUNIOR_VERSION         a tag such as v0.3.0; the latest release by default
#   JUNIOR_INSTALL_DIR     where the binary goes; ~/.local/bin by default
#   JUNIOR_REPOSITORY      owner/name on GitHub; the copy in a release knows its own
#   JUNIOR_RELEASE_SERVER  a GitHub Enterprise server; the copy in a release knows its own
#   JUNIOR_RELEASE_TOKEN   a token that may read the repository, if it is private
#   JUNIOR_DOWNLOAD_URL    a mirror that holds the release's files, in place of GitHub
set -eu

released_from=''
released_on='https://github.com'

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

platform() {
  case "$(uname -s) $(uname -m)" in
    'Linux x86_64') echo x86_64-unknown-linux-gnu ;;
    'Linux aarch64' | 'Linux arm64') echo aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') echo x86_64-apple-darwin ;;
    'Darwin arm64') echo aarch64-apple-darwin ;;
    MINGW*' x86_64' | MSYS*' x86_64') echo x86_64-pc-windows-msvc ;;
    *) fail "no release is built for $(uname -sm)" 'build junior with cargo, as the README says' ;;
  esac
}

# fetch FILE URL [ACCEPT]: downloads URL to $scratch/FILE. curl reads the token from stdin, so that
# the process list does not show it. curl drops the token if a redirect leads to another host.
fetch() {
  { [ -z "$token" ] || printf 'header = "Authorization: Bearer %s"\n' "$token"; } |
    curl --config - --fail --silent --show-error --location --retry 3 \
      --header "Accept: ${3:-application/octet-stream}" --output "$scratch/$1" "$2" ||
    fail "cannot download $2" \
      'check JUNIOR_VERSION and the network; a private repository needs JUNIOR_RELEASE_TOKEN'
}

# Sets `url` to the base URL of the release's files. With a token, this is the API's URL for assets,
# because the links on a release's page do not accept a token.
find_release() {
  repository=${JUNIOR_REPOSITORY:-$released_from}
  server=${JUNIOR_RELEASE_SERVER:-$released_on}
  server=${server%/}
  tag=${JUNIOR_VERSION:+v${JUNIOR_VERSION#v}}
  token=${JUNIOR_RELEASE_TOKEN:-}
  if [ -n "${JUNIOR_DOWNLOAD_URL:-}" ]; then
    url=${JUNIOR_DOWNLOAD_URL%/} token=''
  elif [ -z "$repository" ]; then
    fail 'this copy of the installer belongs to no release' 'set JUNIOR_REPOSITORY to owner/name'
  elif [ -n "$token" ]; then
    case $server in
      https://github.com | https://*.ghe.com) api=https://api.${server#https://} ;;
      *) api=$server/api/v3 ;;
    esac
    release=${tag:+tags/$tag}
    fetch release.json "$api/repos/$repository/releases/${release:-latest}" application/json
    url=$api/repos/$repository/releases/assets
  elif [ -n "$tag" ]; then
    url=$server/$repository/releases/download/$tag
  else
    url=$server/$repository/releases/latest/download
  fi
}

download() {
  asset=$1
  if [ -n "$token" ]; then
    # Find the asset's id. In the JSON, each asset's URL ends in its id and comes before its name.
    asset=$(tr ',' '\n' <"$scratch/release.json" | awk -F '"' -v name="$1" '
      match($0, /\/releases\/assets\/[0-9]+"/) { id = substr($0, RSTART + 17, RLENGTH - 18) }
      $2 == "name" && $4 == name { print id; exit }')
    [ -n "$asset" ] || fail "the release has no $1" 'check JUNIOR_VERSION'
  fi
  fetch "$1" "$url/$asset"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# All the work is in one function, so a script that is cut off while it is piped in does nothing.
main() {
  command -v curl >/dev/null || fail 'curl is not installed' 'install it, and run this again'
  name=junior-$(platform)
  folder=${JUNIOR_INSTALL_DIR:-$HOME/.local/bin}
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT

  find_release
  download "$name.tar.gz"
  download "$name.tar.gz.sha256"
  [ "$(sha256 "$scratch/$name.tar.gz")" = "$(cut -d ' ' -f 1 <"$scratch/$name.tar.gz.sha256")" ] ||
    fail "$name.tar.gz does not match its checksum" 'nothing was installed; try again'
  (cd "$scratch" && tar -xzf "$name.tar.gz")

  program=junior
  [ ! -f "$scratch/$name/bin/junior.exe" ] || program=junior.exe
  { mkdir -p "$folder" && cp "$scratch/$name/bin/$program" "$folder/.new-$program"; } ||
    fail "cannot write to $folder" 'name another folder in JUNIOR_INSTALL_DIR'
  if ! version=$("$folder/.new-$program" --version); then
    rm -f "$folder/.new-$program"
    fail 'the released binary does not run here' 'build junior with cargo, as the README says'
  fi
  # A rename replaces even a junior that is running.
  mv -f "$folder/.new-$program" "$folder/$program"
  echo "installed $version as $folder/$program"

  # man and the shells look for these files in the `share` folder beside a `bin` folder.
  if [ "$(basename "$folder")" = bin ]; then
    cp -R "$scratch/$name/share" "$(dirname "$folder")/" ||
      echo 'warning: the man pages and completions were not installed' >&2
  fi
  case ":$PATH:" in
    *":$folder:"*) ;;
    *) echo "add $folder to PATH to run it by name" ;;
  esac
}

main
