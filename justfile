# The everyday commands. `lint`, `deny`, `ci` and `slow` need Linux, Node and micromamba, and install
# their own tools.

set shell := ["bash", "-euo", "pipefail", "-c"]
set positional-arguments := true

# List the commands
default:
    @just --list --unsorted

# Build the binary; takes cargo's flags, such as --release
build *flags:
    cargo build --locked "$@"

# Run the tests, or those whose names hold a filter
test *filter:
    cargo test --locked "$@"

# Lint the Rust, the scripts and the workflows
lint:
    source .ci/steps.sh; install_tools; lint_scripts; lint_rust

# Check the dependencies' licences, bans and sources; add `advisories` if online
deny *checks:
    source .ci/steps.sh; install_tools; lint_dependencies "$@"

# Write the generated pages and schemas in docs/ again
docs:
    # Built first, so that a compile error empties no file.
    cargo build --locked
    cargo run --locked --quiet -- explain --markdown > docs/rules.md
    cargo run --locked --quiet -- schema report > docs/report.schema.json
    cargo run --locked --quiet -- schema config > docs/config.schema.json
    python3 tests/oracle/table.py

# Run every quick check
ci:
    .ci/run

# Run the checks that need real clients, large downloads or a model
slow:
    .ci/slow

# Show the findings and grades that differ between two builds, over folders of listings
ecosystem before after +listings:
    python3 bench/ecosystem.py "$@"
