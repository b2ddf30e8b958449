#!/bin/sh
# Holds the GitHub stand-in to the schemas that GitHub publishes on npm. They
# are large, so they are kept in the cache and not in the checkout. Arguments go
# to go test.
set -eu
cd "$(dirname "$0")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/humangate/spec
stage=

die() { printf 'spec.sh: %s\n' "$*" >&2; exit 1; }

# get PACKAGE VERSION [FILE] puts a description in the cache, in one step, as
# PACKAGE-VERSION with the file's ending. npm checks the download, and runs nothing from it.
get() {
	file=package/${3:-generated/api.github.com.json}
	schema=$cache/$1-$2.${file##*.}
	[ ! -s "$schema" ] || return 0
	command -v npm >/dev/null 2>&1 || die "npm is needed to download @octokit/$1; install Node.js"
	stage=$(mktemp -d "$cache/download.XXXXXX")
	(cd "$stage" && npm pack --loglevel=error --ignore-scripts "@octokit/$1@$2" >/dev/null) ||
		die "npm could not download @octokit/$1@$2"
	tar -xzf "$stage"/*.tgz -C "$stage" "$file"
	mv -f "$stage/$file" "$schema"
	rm -rf "$stage"
}

mkdir -p "$cache"
trap '[ -z "$stage" ] || rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM

get openapi 24.0.0
export HUMANGATE_TEST_REST_SCHEMA="$schema"
get openapi-webhooks 12.1.0
export HUMANGATE_TEST_WEBHOOK_SCHEMA="$schema"
get graphql-schema 16.0.0 schema.graphql
export HUMANGATE_TEST_GRAPHQL_SCHEMA="$schema"

go test -tags spec -run '^TestSpec' "$@" ./forge/forgetest
