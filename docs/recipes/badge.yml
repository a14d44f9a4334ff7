# Keeps badge.svg and badge.json current on a branch named badges.
name: mcpcheck badge
on:
  push:
    branches: [main]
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
          fail-on: never
      - uses: actions/upload-artifact@v7
        with:
          name: badge
          path: |
            ${{ steps.mcp.outputs.badge-svg }}
            ${{ steps.mcp.outputs.badge-json }}
  # A job of its own, so that the server never runs beside a token that can write.
  push:
    needs: audit
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: badge
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --quiet --initial-branch=badges
          git add badge.svg badge.json
          git -c user.name=mcpcheck -c user.email=mcpcheck@users.noreply.github.com commit --message="Update the badge"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" badges
