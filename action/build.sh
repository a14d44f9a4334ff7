#!/usr/bin/env bash
# Builds mcpcheck from the Action's checkout into $ROOT, unless the cache or an earlier step has put it there.
set -euo pipefail

[ ! -x "$BINARY" ] || exit 0
if ! command -v cargo >/dev/null; then
  echo "::error title=mcpcheck::There is no release for this commit and runner, and no Rust to build with."
  exit 1
fi
echo "Building mcpcheck. This takes several minutes, once: later runs take it from the cache."
# Outside the workspace, so that the project's own toolchain file and Cargo settings do not apply.
cd "$GITHUB_ACTION_PATH"
cargo install --locked --path . --root "$ROOT" --target-dir "$RUNNER_TEMP/mcpcheck-target"
echo "built=true" >>"$GITHUB_OUTPUT"
