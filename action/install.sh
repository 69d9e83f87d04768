#!/usr/bin/env bash
# Downloads this runner's archive of a release. Nothing is unpacked until its checksum is right.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# GitHub does not enforce `required`.
version="${INPUT_VERSION#v}"
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
    fail "The input version must be a release, such as 0.1.0. It is '$INPUT_VERSION'."
checksum="$(lowercase "${INPUT_CHECKSUM#sha256:}")"
[[ $checksum =~ ^[0-9a-f]{64}$ ]] ||
    fail "The input checksum must be 64 hexadecimal digits. The notes of the release have it."
[[ -n $INPUT_DOWNLOAD_URL || -n $ACTION_REPOSITORY ]] ||
    fail "This copy of the action is in no repository of its own. Say where the release is with the input download-url."
url="${INPUT_DOWNLOAD_URL:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version}"

case "$RUNNER_OS $RUNNER_ARCH" in
    "Linux X64") target=x86_64-unknown-linux-gnu suffix=tar.gz ;;
    "Linux ARM64") target=aarch64-unknown-linux-gnu suffix=tar.gz ;;
    "macOS X64") target=x86_64-apple-darwin suffix=tar.gz ;;
    "macOS ARM64") target=aarch64-apple-darwin suffix=tar.gz ;;
    "Windows X64") target=x86_64-pc-windows-msvc suffix=zip ;;
    *) fail "No release is built for $RUNNER_OS on $RUNNER_ARCH." ;;
esac
name="prlake-$target-v$version"
archive="$name.$suffix"

download() {
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 30 --speed-time 60 \
        --output "$1" --url "${url%/}/$1" || fail "Could not download ${url%/}/$1."
}

rm -rf "$home"
mkdir -p "$home"
cd "$home"
download "$archive"
actual="$(sha256 <"$archive")"
if [[ $actual != "$checksum" ]]; then
    download SHA256SUMS
    [[ $(sha256 <SHA256SUMS) == "$checksum" ]] ||
        fail "Wrong checksum: $checksum is that of neither SHA256SUMS nor $archive at $url."
    grep -Fqx "$actual  $archive" SHA256SUMS || fail "Wrong checksum: $archive at $url is not the one that SHA256SUMS lists."
fi

if [[ $suffix == zip ]]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
rm "$archive"
mv "$name" bin
# A program that cannot be loaded may exit with 1, which would later pass for a failed gate.
"$prlake" --version || fail "prlake does not start on this runner. On Linux it needs glibc 2.28 or later."
echo "$home/bin" >>"$GITHUB_PATH"
output checksum "$actual"
