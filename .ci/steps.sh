# shellcheck shell=bash
# What .ci/run, .ci/slow and the GitHub workflow share: the step runner, the tools and the linters.
# Source it from the repository's root.
#
#   step NAME COMMAND...    runs a step, then prints its log and its time
#   start NAME COMMAND...   does the same beside other steps, as soon as a slot is free
#   finish                  waits for every step, lists their times, and fails if any failed
#
# COMMAND may be a function, which ends at its first failing line. A failed step stops no other.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/mcpcheck-ci"
export PATH="$tools/venv/bin:$PATH:$tools/conda/bin:$tools/node/node_modules/.bin"
# Bytecode is kept out of the checkout.
export PYTHONPYCACHEPREFIX="$tools/bytecode"
# Nothing is built twice, so what an incremental build saves for next time is wasted.
export CARGO_INCREMENTAL=0
# With huge pages, rustc takes about a tenth less time. This is a setting of its allocator, jemalloc.
export MALLOC_CONF=thp:always,metadata_thp:always

# Most steps wait more than they work. With many more at once, the checks of timeouts would flake.
slots=${CI_SLOTS:-$(($(nproc) + 2))}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A copy, because maturin moves target/debug/mcpcheck away while it packs the wheel. It is stripped,
# so that npm has less to pack.
binary="$scratch/mcpcheck"

step() {
  local name=$1 began=$SECONDS log code result=ok TIMEFORMAT='CPU: %0U s, and %0S s in the kernel'
  shift
  log=$(mktemp "$scratch/log.XXXXXX")
  # Not `(...) || code=$?`, which would turn `set -e` off inside a function.
  set +e
  {
    time (
      set -e
      "$@"
    )
  } >"$log" 2>&1 </dev/null
  code=$?
  set -e
  [ "$code" = 0 ] || result=FAILED
  {
    flock 9
    printf '\n== %s: %s in %d s\n' "$name" "$result" $((SECONDS - began))
    cat "$log"
    printf '%5d s  %-6s  %s\n' $((SECONDS - began)) "$result" "$name" >&9
  } 9>>"$scratch/results"
  rm "$log"
}

# Runs a command in the background. A function of several steps runs them there in order.
beside() {
  while [ "$(jobs -pr | wc -l)" -ge "$slots" ]; do sleep 0.2; done
  {
    # Bash makes background commands ignore these, but Ctrl-C must stop them, and tests send them.
    trap - INT QUIT
    "$@"
  } &
}

start() { beside step "$@"; }

# Waits for every step, and tells whether all have passed.
all_passed() {
  wait
  # A step that ends removes its log. Exit codes would not do: bash forgets one when its pid is reused.
  if compgen -G "$scratch/log.*" >/dev/null; then
    printf '%7s  FAILED  A step was killed\n' '' >>"$scratch/results"
  fi
  ! grep --quiet FAILED "$scratch/results"
}

finish() {
  local result=ok
  all_passed || result=FAILED
  printf '\n== Times\n'
  cat "$scratch/results"
  printf '%5d s  %-6s  Total\n' "$SECONDS" "$result"
  [ "$result" = ok ] || exit 1
}

# Other people's programs run with loopback only.
isolated() { unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"; }

# pip_install VENV ARGUMENTS... One pip serves every venv, because a copy of it takes seconds to install.
pip_install() { "$tools/conda/bin/pip" --python "$1" install --quiet --disable-pip-version-check "${@:2}"; }

install_tools() {
  command -v ip >/dev/null || { apt-get update -qq && apt-get install -qq --yes iproute2; }
  # conda-forge's Python is built with profile-guided optimisation, so the test servers start sooner.
  if [ ! -x "$tools/conda/bin/pip" ]; then
    rm -rf "$tools/conda" "$tools/venv"
    "$(command -v micromamba || echo conda)" create --quiet --yes --prefix "$tools/conda" \
      --override-channels --channel conda-forge \
      act=0.2.87 actionlint zizmor=1.23.1 shellcheck python=3.11 pip
  fi
  [ -x "$tools/conda/bin/cargo-deny" ] ||
    "$(command -v micromamba || echo conda)" install --quiet --yes --prefix "$tools/conda" \
      --override-channels --channel conda-forge cargo-deny=0.19.0
  [ -d "$tools/venv" ] || "$tools/conda/bin/python3" -m venv --without-pip "$tools/venv"
  pip_install "$tools/venv" --requirement .ci/requirements.txt
  npm install --silent --ignore-scripts --prefix "$tools/node" @octokit/openapi@24.0.0 \
    @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0 oxlint@1.16.0
  compile_python
}

# The checks start their servers a few thousand times, and forbid them to write bytecode.
compile_python() {
  local library
  library=$("$tools/venv/bin/python3" -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
  "$tools/venv/bin/python3" -m compileall -q -x '/(tests?|site-packages|idlelib|lib2to3|tkinter)/' "$library"
  "$tools/venv/bin/python3" -m compileall -q "$PWD/tests/zoo" "$PWD/tests/servers"
  [ ! -d ../shared ] || "$tools/venv/bin/python3" -m compileall -q "$(realpath ../shared)"/{zoo,field,acceptance}
}

build() {
  cargo test --locked --no-run
  strip -o "$binary" "${CARGO_TARGET_DIR:-target}/debug/mcpcheck"
}

# Installs the tools while cargo builds the tests and $binary. Ends the run if either fails.
prepare() {
  start Tools install_tools
  step Build build
  all_passed || finish
}

lint_rust() {
  cargo fmt --check
  # Not at the expense of a check with a timeout.
  nice -n 3 cargo clippy --locked --all-targets -- -D warnings
}

# lint_dependencies [CHECK...] `advisories` is not a default, because it downloads RustSec's database.
lint_dependencies() { cargo deny --locked check licenses bans sources "$@"; }

lint_scripts() {
  ruff check --quiet --no-cache .
  ruff format --quiet --no-cache --check .
  mypy --strict --cache-dir "$tools/mypy" bench packaging plugin/evals/grade.py src/gather/base
  mypy --strict --cache-dir "$tools/mypy" src/gather/sandbox
  oxlint --deny-warnings tests/sdk packaging/npm
  shellcheck .ci/run .ci/slow .ci/real-clients .ci/steps.sh action/*.sh tests/*/*.sh
  actionlint docs/recipes/*.yml .github/workflows/*.yml
  zizmor --quiet --offline --config .github/zizmor.yml action.yml docs/recipes/*.yml .github/workflows/*.yml
}
