#!/usr/bin/env bash
# Checks that the crate compiles from the files that the Dockerfile copies. Needs no Docker.
# The tests turn on features of dependencies, so this also shows that it compiles without them.
set -euo pipefail
cd "$(dirname "$0")/../.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT

awk '$1 == "COPY" && $2 !~ /^--from/ { for (i = 2; i < NF; i++) print $i }' Dockerfile |
  while read -r source; do
    grep --quiet --line-regexp --fixed-strings "!$source" .dockerignore ||
      { echo ".dockerignore leaves out $source" >&2 && exit 1; }
    cp -r "$source" "$context"
  done
cargo check --quiet --locked --manifest-path "$context/Cargo.toml"
echo "The crate compiles from the Dockerfile's files."
