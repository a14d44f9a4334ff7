#!/usr/bin/env bash
# run.sh BINARY: takes a server with no config to a result, with the model of with-model.sh.
# It checks that the parts fit together. So small a model says little about the tools.
set -euo pipefail
binary=$1 tests=$(realpath "$(dirname "$0")/..")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
model=(--model smollm2 --model-url http://127.0.0.1:11434/v1 --model-jobs 1 --model-cache none)
"$binary" eval "python3 $tests/zoo/zoo.py good" "${model[@]}" --write-tasks
cat mcpcheck.toml
"$binary" eval "${model[@]}" --trials 2 --output json=report.json
python3 -c 'import json; assert json.load(open("report.json"))["eval"]["passed"] > 0'
