name: release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']
  # Builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # Each on its own processor, so that the binary can be run.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The action finds its release by the version in Cargo.toml.
      - name: Compare the tag with the version
        if: github.event_name == 'push'
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::the tag is $GITHUB_REF_NAME, but Cargo.toml has $version"
            exit 1
          fi
      - name: Install the tools
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq musl-tools
          rustup target add "$TARGET"
          pipx install maturin==1.17.3
      - name: Build and try the binary and the wheel
        env:
          TARGET_CC: musl-gcc
        run: scripts/build-release "$TARGET"
      - name: Name the wheel
        id: wheel
        run: echo "path=$(echo target/dist/*.whl)" >>"$GITHUB_OUTPUT"
      - name: Try the action
        uses: ./
        with:
          path: overlays
          binary: ${{ steps.wheel.outputs.path }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish the files with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum cudapack-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes cudapack-* SHA256SUMS

  index:
    needs: release
    runs-on: ubuntu-24.04
    environment: index
    permissions:
      # Trusted publishing, so that no token is stored.
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - name: Keep only the wheels
        run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1
