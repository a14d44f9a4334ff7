name: mcpcheck
description: Says what a pull request does to the agents that use your MCP server, and fails only for what it introduces.
branding:
  icon: check-circle
  color: green

inputs:
  target:
    description: The server, as a script, a command, a URL or a saved listing. By default, the target in mcpcheck.toml.
  min-score:
    description: Fail if the score is below this.
  fail-on:
    description: Fail on a new finding of this severity or worse (error, warn, info or never).
  max-token-growth:
    description: Fail if the tools' tokens grow by more than this, such as 500 or 10%.
  baseline:
    description: A snapshot to use as it is, or "none". By default, the baseline comes from the base branch.
  snapshot:
    description: The path of the snapshot on the base branch, or "none" to run the base commit even without a build.
    default: mcpcheck.snapshot.json
  build:
    description: A shell command that builds the server. If given, both commits are built with it, and the base is audited as the baseline.
  start:
    description: The command that serves the target's URL. Each commit is started, audited and stopped.
  config-from:
    description: Whose mcpcheck.toml says what is checked (head or base). With base, a pull request cannot switch off its own checks.
    default: head
  allow-breaking:
    description: Whether breaking changes pass. By default they do on a pull request with the label mcpcheck:allow-breaking.
  fail-on-change:
    description: Whether any change in what a tool sends, returns or writes fails, and not only a loss. The label mcpcheck:allow-breaking lets it pass.
  allow-broken-base:
    description: Whether to pass without a comparison if the base cannot be audited. By default, only with the label mcpcheck:allow-broken-base.
  model:
    description: The name of a model. It tries the config's tasks on both commits, and reads the descriptions for polite attacks.
  model-url:
    description: The base URL of the model's API. By default, the vendor's.
  model-api:
    description: The kind of API (openai or anthropic).
  model-key:
    description: The model's key, from a secret. The server never gets it. A fork's pull request has none, and skips the model.
  eval:
    description: Whether the model tries the tasks. With false, it only reads the descriptions.
    default: "true"
  comment:
    description: Whether to comment on the pull request (true, false, or "news" to start a comment only when something changed).
    default: "true"
  annotations:
    description: Whether to annotate the lines of new findings.
    default: "true"
  summary:
    description: Whether to write the job summary.
    default: "true"
  sarif:
    description: Whether to upload the findings to code scanning. Needs the permission security-events write.
    default: "false"
  id:
    description: Tells this server's comment from those of others. By default, the working directory and the target.
  working-directory:
    description: The folder to run in.
    default: .
  args:
    description: More arguments for mcpcheck. Quotes group words; nothing is expanded.
  token:
    description: The token for fetching the base commit and for publishing. The server never gets it.
    default: ${{ github.token }}
  binary:
    description: The path to a ready mcpcheck binary.

outputs:
  score:
    description: The score, from 0 to 100.
    value: ${{ steps.audit.outputs.score }}
  grade:
    description: The grade, from A to F.
    value: ${{ steps.audit.outputs.grade }}
  tokens:
    description: The tokens that the tools take.
    value: ${{ steps.audit.outputs.tokens }}
  score-delta:
    description: The change in score; empty without a baseline.
    value: ${{ steps.audit.outputs.score-delta }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.audit.outputs.report }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.audit.outputs.markdown }}
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.audit.outputs.sarif }}
  junit:
    description: The path of the JUnit file.
    value: ${{ steps.audit.outputs.junit }}
  badge-svg:
    description: The path of the SVG badge.
    value: ${{ steps.audit.outputs.badge-svg }}
  badge-json:
    description: The path of the shields.io endpoint file.
    value: ${{ steps.audit.outputs.badge-json }}

runs:
  using: composite
  steps:
    - id: install
      name: Get mcpcheck
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Look for a cached build
      if: steps.install.outputs.key != ''
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.root }}

    - id: build
      name: Build mcpcheck
      if: steps.install.outputs.key != ''
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        ROOT: ${{ steps.install.outputs.root }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"

    # At once, so that it is kept even if the check fails, and before the pull request's code runs.
    - name: Cache the build
      if: steps.build.outputs.built == 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.root }}

    - id: base
      name: Fetch the base commit
      if: github.event.pull_request || github.event.merge_group
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TOKEN: ${{ inputs.token }}
        BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        NEEDS_COMMIT: ${{ inputs.baseline == '' || inputs.config-from == 'base' }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - name: Allow the sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"

    # This step runs the pull request's code, so it has no token.
    - id: audit
      name: Audit the server
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MCPCHECK_BINARY: ${{ steps.install.outputs.binary }}
        MCPCHECK_BASE: ${{ steps.base.outputs.commit }}
        MCPCHECK_TARGET: ${{ inputs.target }}
        MCPCHECK_MIN_SCORE: ${{ inputs.min-score }}
        MCPCHECK_FAIL_ON: ${{ inputs.fail-on }}
        MCPCHECK_BASELINE: ${{ inputs.baseline }}
        MCPCHECK_SNAPSHOT: ${{ inputs.snapshot }}
        MCPCHECK_BUILD: ${{ inputs.build }}
        MCPCHECK_START: ${{ inputs.start }}
        MCPCHECK_CONFIG_FROM: ${{ inputs.config-from }}
        MCPCHECK_MAX_TOKEN_GROWTH: ${{ inputs.max-token-growth }}
        MCPCHECK_FAIL_ON_CHANGE: ${{ inputs.fail-on-change }}
        MCPCHECK_ALLOW_BREAKING: ${{ inputs.allow-breaking || steps.base.outputs.allow-breaking || contains(github.event.pull_request.labels.*.name, 'mcpcheck:allow-breaking') }}
        MCPCHECK_ALLOW_BROKEN_BASE: ${{ inputs.allow-broken-base || steps.base.outputs.allow-broken-base || contains(github.event.pull_request.labels.*.name, 'mcpcheck:allow-broken-base') }}
        MCPCHECK_MODEL: ${{ inputs.model }}
        MCPCHECK_MODEL_URL: ${{ inputs.model-url }}
        MCPCHECK_MODEL_API: ${{ inputs.model-api }}
        MCPCHECK_MODEL_KEY: ${{ inputs.model-key || env.MCPCHECK_MODEL_KEY }}
        MCPCHECK_EVAL: ${{ inputs.eval }}
        MCPCHECK_HAS_NO_SECRETS: ${{ github.event.pull_request && (github.event.pull_request.head.repo.full_name != github.repository || github.event.pull_request.user.login == 'dependabot[bot]') }}
        MCPCHECK_ANNOTATIONS: ${{ inputs.annotations }}
        MCPCHECK_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/audit.sh"

    - name: Publish
      if: steps.audit.outputs.report != ''
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BINARY: ${{ steps.install.outputs.binary }}
        REPORT: ${{ steps.audit.outputs.report }}
        ID: ${{ inputs.id || format('{0} {1}', inputs.working-directory, inputs.target) }}
        COMMENT: ${{ inputs.comment }}
        SUMMARY: ${{ inputs.summary }}
        SARIF: ${{ inputs.sarif }}
      run: bash "$GITHUB_ACTION_PATH/action/publish.sh"

    - name: Give the verdict
      shell: bash
      env:
        CODE: ${{ steps.audit.outputs.exit-code }}
      run: exit "$CODE"
