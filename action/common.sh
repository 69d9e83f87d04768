# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
# What the Action's scripts share. They also run in macOS's bash 3.2 and in Git Bash.
set -Eeuo pipefail

# Git Bash would rewrite arguments such as `branch:file`. Paths are in Windows's own form instead.
export MSYS_NO_PATHCONV=1
home="$RUNNER_TEMP/prlake"
if [[ $RUNNER_OS == Windows ]]; then
    home="${home//\\//}"
fi
prlake="$home/bin/prlake"
clone="$home/clone"
lake="$home/lake"

# Exit code 1 is kept for a failed gate, as in prlake itself.
fail() {
    local message="${1//\%/%25}"
    message="${message//$'\r'/}"
    echo "::error title=prlake could not check the backports::${message//$'\n'/%0A}"
    printf '### prlake could not check the backports\n\n    %s\n' "${1//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
    exit 2
}
trap '((BASH_SUBSHELL)) || fail "${0##*/} failed at line $LINENO. The log has the cause."' ERR

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

lowercase() { printf %s "$1" | tr '[:upper:]' '[:lower:]'; }

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}
