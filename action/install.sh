#!/usr/bin/env bash
# Finds mcpcheck: the given binary or the Action's own release. Failing that, it names the build to use.
set -euo pipefail

found() {
  echo "binary=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

fail() {
  echo "::error title=mcpcheck::$1"
  exit 1
}

if [ -n "${BINARY:-}" ]; then
  [ -x "$BINARY" ] || fail "The input 'binary' does not name an executable file."
  found "$(cd "$(dirname "$BINARY")" && pwd)/$(basename "$BINARY")"
fi

suffix=
case "$RUNNER_OS-$RUNNER_ARCH" in
  Linux-X64) platform=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) platform=aarch64-unknown-linux-gnu ;;
  macOS-X64) platform=x86_64-apple-darwin ;;
  macOS-ARM64) platform=aarch64-apple-darwin ;;
  Windows-*) platform=x86_64-pc-windows-msvc suffix=.exe ;;
  *) platform= ;;
esac

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
archive="mcpcheck-$platform.tar.gz"
release="${RELEASES_HOST:-https://github.com}/${ACTION_REPOSITORY:-}/releases/download/v$version"
folder=$(mktemp -d "$RUNNER_TEMP/mcpcheck.XXXXXX")
cd "$folder"

download() { curl --fail --silent --location --retry 2 --output "$1" "$release/$1"; }

# A branch may be ahead of the last release, and so may a pinned commit of the same version.
is_released() {
  [[ "${ACTION_REF:-}" =~ ^v[0-9]+(\.[0-9]+)*(-[a-z0-9.]+)?$ ]] || { download COMMIT && [ "$(cat COMMIT)" = "${ACTION_REF:-}" ]; }
}
sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

if [[ -n "$platform" && -n "${ACTION_REPOSITORY:-}" ]] && is_released && download SHA256SUMS && download "$archive"; then
  actual=$(sha256 "$archive" | cut -d' ' -f1)
  grep -qE "^$actual [ *]$archive\$" SHA256SUMS || fail "$archive does not match its checksum."
  tar -xzf "$archive"
  found "$folder/mcpcheck$suffix"
fi

# The Action's checkout has no history, so its commit is known by the files that go into the binary.
cd "$GITHUB_ACTION_PATH"
digest=$(find Cargo.toml Cargo.lock build data src -type f | LC_ALL=C sort | while read -r file; do
  echo "$file" && cat "$file"
done | sha256 | cut -c1-32)
# The cache finds an entry by its path too, and that of the temporary folder may change from run to run.
root="${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}/mcpcheck/$digest"
{
  echo "key=mcpcheck-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$digest"
  echo "root=$root"
} >>"$GITHUB_OUTPUT"
found "$root/bin/mcpcheck$suffix"
