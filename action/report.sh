#!/usr/bin/env bash
# Brings the lake up to date, and writes the job summary. A later step fails the job, once the lake is saved.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# GitHub drops a summary of more than 1 MiB.
summary_bytes=1000000
errors="$home/errors.txt"
report="$home/report.md"

run() {
    local status=0
    "$prlake" --lake "$lake" "$@" 2>"$errors" || status=$?
    cat "$errors" >&2
    return $status
}
fail_as_prlake() { fail "prlake ended with exit code $1."$'\n'"$(tail -n 20 "$errors" | cut -c 1-1000)"; }
has_ref() { git show-ref --quiet --verify "$1"; }

# The clone has no files checked out, so prlake reads the trunk's settings and dismissals, and not a release branch's old ones.
cd "$clone"
if [[ -n $INPUT_TRUNK ]]; then
    # The variable overrides prlake.toml in every command. The flag would do so only in `ingest`.
    export PRLAKE_TRUNK="$INPUT_TRUNK"
fi
# Lists are split into words below, and must not be matched against files.
set -f

ingest=(ingest . --no-github)
for name in ${INPUT_BRANCH//,/ }; do
    if has_ref "refs/remotes/origin/$name" || has_ref "refs/tags/$name"; then
        ingest+=("--branch=$name")
    fi
done
if [[ -e $lake ]] && ! { run verify && run "${ingest[@]}"; }; then
    echo "::warning title=prlake::The cached lake cannot be used, so the history is read again."
    rm -rf "$lake"
fi
[[ -e $lake ]] || run "${ingest[@]}" || fail_as_prlake $?
trunk="$(run sql --format csv 'SELECT branch FROM branches WHERE is_trunk' | tail -n 1)" || fail_as_prlake $?

note=''
if [[ -n $RUN_BRANCH && $RUN_BRANCH != "$trunk" ]]; then
    git update-ref "refs/remotes/origin/$RUN_BRANCH" "$GITHUB_SHA"
    [[ $IS_PROPOSED == false ]] || note="This pull request counts as merged into its base branch."
elif [[ $IS_PROPOSED == true ]]; then
    # A fix cannot be backported before it is merged, so only the settings and dismissals count.
    mkdir .prlake
    for file in prlake.toml .prlake/dismissals.toml; do
        git cat-file blob "$GITHUB_SHA:$file" >"$file" 2>/dev/null || : >"$file"
    done
    note="The trunk is judged with this pull request's settings and dismissals, but without its commits."
fi

gaps=(backport-gaps . --format markdown)
# A workflow may give its own branch. A gate on the trunk alone would check no release branch.
if [[ $INPUT_BRANCH != "$trunk" ]]; then
    for name in ${INPUT_BRANCH//,/ }; do
        gaps+=("--branch=$name")
    done
fi
if [[ $INPUT_FAIL_ON != none ]]; then
    # An input that is empty by mistake must not turn the gate off.
    gaps+=(--check)
    for verdict in ${INPUT_FAIL_ON//,/ }; do
        gaps+=("--fail-on=$verdict")
    done
fi
while read -r argument; do
    [[ -z $argument ]] || gaps+=("$argument")
done <<<"${INPUT_ARGUMENTS//$'\r'/}"

status=0
run "${gaps[@]}" >"$report" || status=$?
((status <= 1)) || fail_as_prlake $status
{
    if (($(wc -c <"$report") > summary_bytes)); then
        head -c $summary_bytes "$report" | sed '$d'
        printf '\n%s\n' "The report is truncated here. The gate covers all of it."
    else
        cat "$report"
    fi
    [[ -z $note ]] || printf '\n%s\n' "$note"
} >>"$GITHUB_STEP_SUMMARY"

if ((status == 1)); then
    output gate failed
elif [[ $INPUT_FAIL_ON == none ]]; then
    output gate off
else
    output gate passed
fi
