# Attaches the archives, wheels and npm packages to the tag's release. It also publishes to each
# registry that a repository variable turns on. CONTRIBUTING.md has the steps.
name: Release
on:
  push:
    tags: ["v*"]
permissions: {}
defaults:
  run:
    shell: bash
jobs:
  version:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Compare the tag with Cargo.toml
        run: |
          version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml calls for v$version."
            exit 1
          fi

  build:
    name: ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        # The container keeps the Linux binaries from needing a glibc as new as the runner's.
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: rust:1-bookworm
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: rust:1-bookworm
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-latest
          - target: x86_64-pc-windows-msvc
            runner: windows-latest
            suffix: .exe
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      BINARY: mcpcheck${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - if: matrix.container
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends python3-pip python-is-python3
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - if: ${{ !matrix.container }}
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Build the wheel
        run: |
          python -m pip install --break-system-packages maturin==1.16.0
          maturin build --release --locked --target "$TARGET" --compatibility pypi --out dist
      - name: Archive the wheel's binary
        run: |
          python -m zipfile --extract dist/*.whl wheel
          install -m 755 wheel/*.data/scripts/"$BINARY" "$BINARY"
          "./$BINARY" --version
          "./$BINARY" --fail-on error -- "./$BINARY" serve
          COPYFILE_DISABLE=1 tar -czf "dist/mcpcheck-$TARGET.tar.gz" "$BINARY" LICENSE
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  npm:
    needs: [version, build]
    # One platform that fails does not hold back the others.
    if: ${{ !cancelled() && needs.version.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: archives
      - name: Pack the npm packages
        run: |
          python3 packaging/npm/assemble.py archives packages
          mkdir dist
          npm pack --pack-destination dist ./packages/*
      - uses: actions/upload-artifact@v7
        with:
          name: dist-npm
          path: dist
          if-no-files-found: error

  # A job of its own, so that no build script runs beside a token that can write.
  release:
    needs: npm
    if: ${{ !cancelled() && needs.npm.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum -- *.tar.gz *.whl *.tgz >SHA256SUMS
          # The Action gives these binaries only to a workflow that pins this very commit.
          echo "$GITHUB_SHA" >COMMIT
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" ./*

  publish-crate:
    needs: release
    if: ${{ !cancelled() && needs.release.result == 'success' && vars.PUBLISH_CRATE == 'true' }}
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: auth
        uses: rust-lang/crates-io-auth-action@v1
      # It has been built above, so no build script runs beside the token.
      - run: cargo publish --locked --no-verify
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}

  publish-pypi:
    needs: release
    if: ${{ !cancelled() && needs.release.result == 'success' && vars.PUBLISH_PYPI == 'true' }}
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  publish-npm:
    needs: release
    if: ${{ !cancelled() && needs.release.result == 'success' && vars.PUBLISH_NPM == 'true' }}
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist-npm
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      # The launcher comes last, since it depends on the others.
      - env:
          CHANNEL: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          for package in ./mcpcheck-[a-z]*.tgz ./mcpcheck-[0-9]*.tgz; do
            npm publish "$package" --access public --tag "$CHANNEL"
          done
