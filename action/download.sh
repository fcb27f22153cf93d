#!/usr/bin/env bash
# Fetches the released binary of the action's own version. If there is none, it sets `cache-key` for a build.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

folder="$RUNNER_TEMP/gracelint"
mkdir -p "$folder/bin"
echo "folder=$folder" >>"$GITHUB_OUTPUT"

case "$RUNNER_OS-$RUNNER_ARCH" in
Linux-X64) target=x86_64-unknown-linux-musl ;;
Linux-ARM64) target=aarch64-unknown-linux-musl ;;
macOS-X64) target=x86_64-apple-darwin ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
*)
    echo "::error::The gracelint action runs on Linux and macOS, not on $RUNNER_OS $RUNNER_ARCH."
    exit 2
    ;;
esac

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
release="$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}/releases/download/v$version"
archive="gracelint-$target.tar.gz"
fetch() { curl --fail --silent --location --retry 2 --max-time 120 --output "$RUNNER_TEMP/$1" "$release/$1"; }

if [[ -z "${ACTION_REPOSITORY:-}" ]] || ! fetch "$archive"; then
    echo "No release of gracelint $version could be fetched, so it is built from source."
    sources=$(find Cargo.toml Cargo.lock src rules -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256)
    # A build needs the C library of the image that made it.
    echo "cache-key=gracelint-$target-${ImageOS:-self-hosted}-$sources" >>"$GITHUB_OUTPUT"
    exit 0
fi

if ! fetch SHA256SUMS || ! grep -qxF "$(sha256 <"$RUNNER_TEMP/$archive")  $archive" "$RUNNER_TEMP/SHA256SUMS"; then
    echo "::error::The digest of $archive is not the one in the release's SHA256SUMS, so it is not run."
    exit 2
fi
tar -xzf "$RUNNER_TEMP/$archive" -C "$folder/bin" gracelint
