#!/usr/bin/env bash
# with-model.sh OLLAMA MODEL.gguf COMMAND...: runs COMMAND while Ollama serves the model as "smollm2".
# Ollama, because conda-forge builds llama.cpp without AVX, which makes it many times slower.
set -euo pipefail
ollama=$1 home=$(mktemp -d)
cp "$(dirname "$0")/Modelfile" "$home"
ln -s "$(realpath "$2")" "$home/model.gguf"
HOME=$home "$ollama" serve >"$home/log" 2>&1 &
trap 'kill $!; rm -rf "$home"' EXIT
curl --silent --fail --retry 60 --retry-delay 1 --retry-all-errors --output /dev/null 127.0.0.1:11434
HOME=$home "$ollama" create smollm2 --file "$home/Modelfile" 2>>"$home/log"
"${@:3}"
