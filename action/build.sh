#!/usr/bin/env bash
# Builds gracelint from the action's own checkout.
set -euo pipefail
# From here, the toolchain file and Cargo config of the user's repository do not apply.
cd "$GITHUB_ACTION_PATH"

if ! command -v cargo >/dev/null; then
    echo "::error::Building gracelint needs Rust, and cargo is not on PATH. Install it in an earlier step."
    exit 2
fi
cargo install --locked --force --path . --root "$GRACELINT_FOLDER"
