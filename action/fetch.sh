#!/usr/bin/env bash
# Fetches every branch and tag into a clone of the Action's own, and names the cached lake that fits.
# The checkout will not do: it may be shallow or partial, may have one branch, and does not know the default one.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# With --git-dir, git also reads a checkout that another user owns, as in a container.
in_checkout() { git --git-dir "${INPUT_PATH:-.}/.git" "$@"; }
in_clone() { git -C "$clone" "$@"; }

url="$(in_checkout config --local remote.origin.url)" ||
    fail "There is no clone with a remote origin in '$INPUT_PATH'. Install git, and run actions/checkout first."
# The token takes the place of an SSH key, or of a login in the URL.
host="${GITHUB_SERVER_URL#*://}"
if [[ $url == *"@$host"[:/]* ]]; then
    url="$GITHUB_SERVER_URL/${url#*"@$host"?}"
fi
url="${url%/}"

export GIT_TERMINAL_PROMPT=0 GIT_DEFAULT_HASH=sha1 GIT_DEFAULT_REF_FORMAT=files
if [[ -n $INPUT_TOKEN ]]; then
    # In variables, the token reaches no file and no command line. Git sends it to this server only.
    login="$(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64 | tr -d '\r\n')"
    echo "::add-mask::$login"
    count="${GIT_CONFIG_COUNT:-0}"
    # The empty value drops any header that the runner's own settings have.
    for header in "" "Authorization: Basic $login"; do
        export "GIT_CONFIG_KEY_$count=http.$GITHUB_SERVER_URL/.extraheader" "GIT_CONFIG_VALUE_$count=$header"
        export GIT_CONFIG_COUNT=$((count += 1))
    done
fi

git -c init.defaultBranch=main init --quiet "$clone"
in_clone remote add origin -- "$url"
in_clone config gc.auto 0
in_clone config maintenance.auto false
# A complete checkout lends its objects, so that they are not downloaded twice.
if [[ $(in_checkout rev-parse --is-shallow-repository) == false ]] &&
    ! in_checkout config --local --get-regexp 'promisor|partialclone' >/dev/null; then
    in_checkout rev-parse --path-format=absolute --git-path objects >"$clone/.git/objects/info/alternates"
fi
in_clone fetch --quiet --tags origin ||
    fail "Could not fetch the branches. The input token must be allowed to read the repository: give the job 'contents: read'."
in_clone remote set-head origin --auto

# The branch that this run is about. report.sh judges it at the run's commit.
branch='' is_proposed=false
if [[ $(lowercase "${url%.git}") == "$(lowercase "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY")" ]]; then
    if [[ -n $BASE_REF && ($GITHUB_REF == refs/pull/*/merge || $GITHUB_EVENT_NAME == merge_group) ]]; then
        branch="${BASE_REF#refs/heads/}" is_proposed=true
    elif [[ $GITHUB_REF == refs/heads/* ]]; then
        branch="${GITHUB_REF#refs/heads/}"
    fi
fi
if [[ -n $branch ]]; then
    in_clone fetch --quiet --no-tags origin "$GITHUB_SHA"
fi

# A lake remembers the trunk, branches and upstream that it was once given, so the key covers all that can give them.
default="$(in_clone symbolic-ref refs/remotes/origin/HEAD)"
settings="$(in_clone rev-parse --quiet --verify "refs/remotes/origin/${INPUT_TRUNK:-HEAD}:prlake.toml" || true)"
key="$(printf '%s\0' "$ARCHIVE_CHECKSUM" "$url" "$default" "$settings" "$INPUT_TRUNK" "$INPUT_BRANCH" "$INPUT_ARGUMENTS" \
    "${PRLAKE_TRUNK-}" "${PRLAKE_BRANCHES-}" | sha256)"

output key "prlake-${key:0:16}-"
output lake "$lake"
output branch "$branch"
output is-proposed "$is_proposed"
