#!/usr/bin/env bash
# The one step of the GitHub Action. action.yml describes its inputs.
set -euo pipefail

binary=$INPUT_BINARY
if [[ -z $binary ]]; then
  binary=$RUNNER_TEMP/nodejoin/bin/nodejoin
  if [[ ! -x $binary ]]; then
    (cd "$GITHUB_ACTION_PATH" && cargo install --quiet --locked --path crates/nodejoin --root "$RUNNER_TEMP/nodejoin")
  fi
fi

command=("$binary" "$INPUT_COMMAND")
while read -r argument; do
  [[ -z $argument ]] || command+=("$argument")
done <<<"$INPUT_ARGUMENTS"$'\n'"$INPUT_PATHS"

status=0
"${command[@]}" --format github || status=$?
echo "status=$status" >>"$GITHUB_OUTPUT"

# Any other status means that there is no report.
has_report() { [[ $1 == [013] ]]; }
if has_report "$status"; then
  "${command[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" || has_report $?
  [[ -z $INPUT_SARIF_FILE ]] || "${command[@]}" --format sarif >"$INPUT_SARIF_FILE" || has_report $?
fi
exit "$status"
