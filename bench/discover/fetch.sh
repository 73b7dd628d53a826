#!/usr/bin/env bash
# Usage: fetch.sh FOLDER
#
# Unpacks Debian 12's sources of ERFA and libnova as FOLDER/erfa and FOLDER/libnova, from the
# system's mirror. apt keeps its lists for this in FOLDER, so the system's are left alone and root is
# not needed.
set -euo pipefail

mkdir -p "$1"
cd "$1"
[[ -d erfa && -d libnova ]] && exit 0

# shellcheck disable=SC2016 # apt expands the format
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' \
    'Component: main' | sed -n 1p)
if [[ -z $mirror ]]; then
    echo "fetch.sh: apt has no source for Debian 12; add one for bookworm main" >&2
    exit 1
fi

mkdir -p apt/lists/partial apt/cache apt/parts
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "$mirror bookworm main" >apt/sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
    -o "Dir::Etc::SourceParts=$PWD/apt/parts" -o "Dir::State::Lists=$PWD/apt/lists"
    -o "Dir::Cache=$PWD/apt/cache")
"${apt[@]}" update
for package in erfa libnova; do
    [[ -d $package ]] && continue
    "${apt[@]}" source --download-only "$package"
    rm -rf unpacking
    dpkg-source --extract "$package"_*.dsc unpacking >/dev/null
    mv unpacking "$package"
done
