#!/usr/bin/env bash
# Lints once, and writes the annotations, the job summary and SARIF. A later step fails the job.
set -euo pipefail
reports=$(mktemp -d "$RUNNER_TEMP/gracelint-reports.XXXXXX")

arguments=("--fail-on=$INPUT_FAIL_ON" --format=text "--output=sarif=$reports/gracelint.sarif")
arguments+=("--output=github=$reports/annotations" "--output=markdown=$reports/summary")
if [[ -n "$INPUT_BASELINE" ]]; then arguments+=("--baseline=$INPUT_BASELINE"); fi

# xargs honours quotes and expands nothing.
lint() (
    printf '%s\n' "$INPUT_ARGS" -- "$INPUT_PATHS" | xargs printf '%s\0' >"$reports/words" || exit 2
    while IFS= read -r -d '' word; do arguments+=("$word"); done <"$reports/words"
    cd -- "$INPUT_WORKING_DIRECTORY" || exit 2
    "$GRACELINT_FOLDER/bin/gracelint" --color=always "${arguments[@]}"
)

# The report quotes the user's files, and the runner would obey a command in them.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
code=0
lint 2>&1 || code=$?
echo "::$token::"

echo "exit-code=$code" >>"$GITHUB_OUTPUT"
if [[ -f "$reports/summary" ]]; then
    cat "$reports/annotations"
    cat "$reports/summary" >>"$GITHUB_STEP_SUMMARY"
    echo "sarif-file=$reports/gracelint.sarif" >>"$GITHUB_OUTPUT"
fi
if ((code > 1)); then echo "::error::gracelint could not do the whole job. The log of this step says why."; fi
