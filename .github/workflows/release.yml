name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC=musl-gcc" >>"$GITHUB_ENV"
      - name: Build the wheel and the archive
        run: |
          rustup target add "$TARGET"
          # A static binary runs with either C library, so its wheel says both.
          if [[ $RUNNER_OS == Linux ]]; then set -- --compatibility manylinux2014 musllinux_1_2; fi
          pipx run maturin build --release --target "$TARGET" --out dist "$@"
          binary=gracelint
          if [[ $RUNNER_OS == Windows ]]; then binary=gracelint.exe; fi
          "target/$TARGET/release/$binary" examples/repaired --root examples/repaired
          tar -czf "dist/gracelint-$TARGET.tar.gz" LICENSE-* -C "target/$TARGET/release" "$binary"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Publish the files with their digests
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum gracelint-* >SHA256SUMS
          notes="See [the changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "$notes" gracelint-* SHA256SUMS
