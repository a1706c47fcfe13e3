#!/usr/bin/env bash
# Builds the last release from git history, once, into the cache folder where UpgradeIT looks for it.
# Exits with 3 if neither this clone nor its origin has that commit.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=887c17e76c68103d136edca9fb477c671c2fb617
build=${XDG_CACHE_HOME:-$HOME/.cache}/weft-releases/${commit:0:7}
[ ! -f "$build/weft.jar" ] || exit 0
git cat-file -e "$commit" 2>/dev/null || git fetch -q origin "$commit" || exit 3

mkdir -p "${build%/*}"
work=$(mktemp -d "$build.XXXXXX")
trap 'rm -rf "$work"' EXIT
git archive "$commit" | tar -x -C "$work"
(cd "$work" && ./mvnw -B -ntp -q -Dquick -Dmaven.test.skip -pl cli -am package)

mkdir "$work/built"
mv "$work/cli/target/weft.jar" "$work/cli/target/lib" "$work/built"
rm -rf "$build"
mv "$work/built" "$build"
