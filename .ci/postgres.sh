#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL, which SAYWELL_TEST_POSTGRES_URL names to it.
#   .ci/postgres.sh python -m pytest
set -euo pipefail

binaries=$(dirname "$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)")
[ -x "$binaries/initdb" ] || { echo "PostgreSQL is not installed: there is no initdb." >&2; exit 1; }
folder=$(mktemp -d /tmp/saywell-postgres.XXXXXX)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
password=$(python3 -c 'import secrets; print(secrets.token_hex())')
echo "$password" > "$folder/password"

# PostgreSQL refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$folder"
  as_owner=(runuser -u nobody --)
fi
run() { (cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$binaries/$1" -D "$folder/data" "${@:2}" > /dev/null); }
trap 'run pg_ctl stop -m immediate || true; rm -rf "$folder"' EXIT

run initdb --username saywell --pwfile "$folder/password" --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync
run pg_ctl start --wait --log "$folder/log" -o "-h 127.0.0.1 -p $port -k $folder"
SAYWELL_TEST_POSTGRES_URL="postgresql://saywell:$password@127.0.0.1:$port/postgres" "$@"
