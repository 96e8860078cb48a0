#!/bin/sh
# The programs that the tests drive. Without apt, the tests that need a missing one skip and say so.
set -eu

wanted=""
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || wanted="$wanted postgresql"
command -v chromium >/dev/null || wanted="$wanted chromium"
command -v npm >/dev/null || wanted="$wanted nodejs npm"
command -v curl >/dev/null || wanted="$wanted curl"
command -v git >/dev/null || wanted="$wanted git"

if [ -n "$wanted" ] && command -v apt-get >/dev/null; then
    echo "Installing:$wanted"
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $wanted >/dev/null
fi

if command -v npm >/dev/null; then
    npm install --prefix tests/server --no-audit --no-fund --no-package-lock --silent
fi
