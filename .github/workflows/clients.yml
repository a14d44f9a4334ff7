# Fails when the latest version of a client no longer does what src/model/tested.toml says.
name: Real clients
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency:
  group: ${{ github.workflow }}
defaults:
  run:
    shell: bash
jobs:
  latest:
    # This image has conda, which installs Node for the conformance suite.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Allow the network namespace that keeps the clients to loopback
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo build --locked
      - run: .ci/real-clients target/debug/mcpcheck latest
