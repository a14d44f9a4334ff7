# Posts that report. It checks out and runs nothing of the pull request, and `publish`
# comments only on the pull request whose head is the commit that was audited.
name: mcpcheck comment
on:
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [mcpcheck]
    types: [completed]
permissions: {}
jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      pull-requests: write
    steps:
      - run: cargo install --locked --git https://github.com/OWNER/mcpcheck mcpcheck
      - uses: actions/download-artifact@v8
        with:
          name: mcpcheck
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - run: mcpcheck publish "$RUNNER_TEMP/report/report.json" --id server
        env:
          GITHUB_TOKEN: ${{ github.token }}
