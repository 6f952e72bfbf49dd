#!/bin/sh
# Builds dist/sluice-VERSION-OS-ARCH.tar.gz for each OS/ARCH that it is given, and their checksums.
set -eu
cd "$(dirname "$0")/.."
version=$(git describe --tags --always --dirty 2>/dev/null || echo unversioned)
rm -rf dist

for platform; do
	export CGO_ENABLED=0 GOOS="${platform%/*}" GOARCH="${platform#*/}"
	name=sluice-$version-$GOOS-$GOARCH
	go build -trimpath -ldflags='-s -w' -o "dist/$name/sluice" ./cmd/sluice
	cp -R LICENSE README.md docs deploy "dist/$name"
	rm "dist/$name/deploy/dist.sh" "dist/$name"/docs/*.go

	# The binary has these modules' code, so their notices go with it.
	modules=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/sluice)
	printf 'go %s\n%s\n' "$(go env GOROOT)" "$modules" | sort -u | while read -r module folder; do
		mkdir -p "dist/$name/licenses/$module"
		find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
			-exec install -m 644 {} "dist/$name/licenses/$module" \;
	done

	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
cat SHA256SUMS
