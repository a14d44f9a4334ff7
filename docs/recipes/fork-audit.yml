# Runs the pull request's server with a read-only token, and keeps the report.
name: mcpcheck
on: pull_request
permissions: {}
jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: mcp
        uses: OWNER/mcpcheck@main
        with:
          comment: false
      - if: ${{ !cancelled() && steps.mcp.outputs.report }}
        uses: actions/upload-artifact@v7
        with:
          name: mcpcheck
          path: ${{ steps.mcp.outputs.report }}
