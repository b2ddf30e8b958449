#!/bin/sh
# Builds the release archives and their checksums into dist/. Run it as
# `make dist`; PLATFORMS=linux/amd64 builds fewer.
set -eu
cd "$(dirname "$0")/.."

case ${VERSION:-} in
'' | *[!A-Za-z0-9.+_-]*)
	echo "VERSION goes into file names; set it to letters, digits and . + _ -, as in: make dist VERSION=1.2.0" >&2
	exit 2
	;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/files" "$work/archives"
cp -R LICENSE deploy/systemd "$work/files"

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	os=${platform%/*} arch=${platform#*/}
	archive=humangate_${VERSION}_${os}_$arch.tar.gz
	echo "dist/$archive"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$work/files/humangate" ./cmd/humangate
	# COPYFILE_DISABLE keeps macOS from adding its ._ files.
	COPYFILE_DISABLE=1 tar -czf "$work/archives/$archive" -C "$work/files" humangate LICENSE systemd
done

sum=sha256sum
command -v $sum >/dev/null || sum='shasum -a 256'
(cd "$work/archives" && $sum -- *.tar.gz >checksums.txt)

# Last, so that a failed build leaves the previous release whole.
rm -rf dist
mv "$work/archives" dist
echo dist/checksums.txt
