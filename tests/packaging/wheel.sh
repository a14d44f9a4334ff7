#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout, and audits a server with it. Needs maturin and pip.
# The wheel holds the dev build, so nothing is compiled if `cargo test` has run.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# maturin runs `$CARGO rustc --bin mcpcheck`, which leaves out the features that dev-dependencies
# turn on, and so would compile many crates again. `--examples` brings those features back and,
# as there are no examples, builds nothing more. maturin has no option that passes it on.
cat >"$folder/cargo" <<'SCRIPT'
#!/bin/sh
unset CARGO
[ "$1" != rustc ] || { shift && set -- rustc --examples "$@"; }
exec cargo "$@"
SCRIPT
chmod +x "$folder/cargo"

CARGO="$folder/cargo" maturin build --profile dev --locked --compatibility linux \
  --compression-method stored --out "$folder"
cd "$folder"
python3 -m venv --without-pip venv
pip --python venv install --quiet --disable-pip-version-check --no-index ./*.whl
venv/bin/mcpcheck --min-score 98 -- venv/bin/mcpcheck serve >report
grep '^Grade A' report
