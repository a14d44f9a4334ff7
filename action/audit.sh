#!/usr/bin/env bash
# Turns the inputs into mcpcheck's flags, and runs it. A later step fails the job, after publishing.
set -euo pipefail

out=$(mktemp -d "$RUNNER_TEMP/mcpcheck.XXXXXX")

server=()
[ -z "$MCPCHECK_TARGET" ] || server+=("$MCPCHECK_TARGET")

# Splits at spaces and expands nothing. A quote that is not closed, or an apostrophe within a word,
# stands for itself.
split_args() {
  local rest=$1 word='' has_word='' space='^[[:space:]]+' double='^"([^"]*)"' single="^'([^']*)'"
  local escaped='^\\(.)' plain='^([[:alnum:]]+'"'"'?|.)'
  while [ -n "$rest" ]; do
    if [[ $rest =~ $space ]]; then
      [ -z "$has_word" ] || server+=("$word")
      word='' has_word=''
    elif [[ $rest =~ $double || $rest =~ $single || $rest =~ $escaped || $rest =~ $plain ]]; then
      word+=${BASH_REMATCH[1]} has_word=true
    fi
    rest=${rest:${#BASH_REMATCH[0]}}
  done
  [ -z "$has_word" ] || server+=("$word")
}
split_args "$MCPCHECK_ARGS"

options=(--rebuild)
option() { [ -z "$2" ] || options+=("$1=$2"); }

if [ "$MCPCHECK_BASELINE" = none ]; then
  options+=(--no-baseline)
else
  option --baseline "$MCPCHECK_BASELINE"
fi
if [ -n "$MCPCHECK_BASE" ]; then
  option --base "$MCPCHECK_BASE"
  option --config-from "$MCPCHECK_CONFIG_FROM"
  [ "$MCPCHECK_SNAPSHOT" = none ] || option --base-snapshot "$MCPCHECK_SNAPSHOT"
else
  options+=(--no-base)
fi
if [ -n "$MCPCHECK_BUILD" ]; then
  # The input is a script for bash, and mcpcheck gives its build to sh or cmd. A file needs no quoting.
  printf '%s\n' "$MCPCHECK_BUILD" >"$out/build.sh"
  option --build "bash -eo pipefail \"$out/build.sh\""
fi
if [ -n "${MCPCHECK_MODEL:-}" ]; then
  [ "$MCPCHECK_EVAL" != true ] || options=(eval "${options[@]}")
  option --model "$MCPCHECK_MODEL"
  option --model-url "$MCPCHECK_MODEL_URL"
  option --model-api "$MCPCHECK_MODEL_API"
  [ "$MCPCHECK_HAS_NO_SECRETS" != true ] || options+=(--model-optional)
fi
option --start "$MCPCHECK_START"
option --min-score "$MCPCHECK_MIN_SCORE"
option --fail-on "$MCPCHECK_FAIL_ON"
option --max-token-growth "$MCPCHECK_MAX_TOKEN_GROWTH"
[ "$MCPCHECK_FAIL_ON_CHANGE" != true ] || options+=(--fail-on-change)
[ "$MCPCHECK_ALLOW_BREAKING" != true ] || options+=(--allow-breaking)
[ "$MCPCHECK_ALLOW_BROKEN_BASE" != true ] || options+=(--allow-broken-base)

files=(json=report.json markdown=report.md sarif=report.sarif junit=junit.xml badge-svg=badge.svg badge-json=badge.json)
for file in "${files[@]}" github=annotations.txt; do
  options+=(--output "${file%=*}=$out/${file#*=}")
done

code=0
"$MCPCHECK_BINARY" "${options[@]}" ${server[@]+"${server[@]}"} || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
[ -f "$out/report.json" ] || exit 0
[ "$MCPCHECK_ANNOTATIONS" != true ] || cat "$out/annotations.txt"

# The report is indented, with each member on a line of its own.
member() { sed -n "s/^$1\": \"\{0,1\}\([-0-9A-F]*\).*/\1/p" "$out/report.json"; }
{
  echo "score=$(member '  "overall')"
  echo "grade=$(member '  "grade')"
  echo "tokens=$(member '  "toolsListTokens')"
  echo "score-delta=$(member '    "overallDelta')"
  for file in "${files[@]/#json=/report=}"; do echo "${file%=*}=$out/${file#*=}"; done
} >>"$GITHUB_OUTPUT"
