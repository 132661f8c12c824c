#!/bin/sh
# fetch-micromamba.sh FILE: downloads the makers' release of micromamba to FILE, if it has the pinned checksum.
# MICROMAMBA_RELEASES_URL names a mirror.
set -eu

fail() {
  echo "holdfast: $1 Install micromamba yourself, or set MICROMAMBA_RELEASES_URL to a mirror of its releases." >&2
  exit 1
}

version=2.9.0-0
case $(uname -sm) in
  'Linux x86_64') platform=linux-64 expected=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
  'Linux aarch64') platform=linux-aarch64 expected=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
  'Darwin x86_64') platform=osx-64 expected=1e71054bb3ac9a076e21f7ec48acfef536f9b3f1408f371a942784bf5ef83d8a ;;
  'Darwin arm64') platform=osx-arm64 expected=ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be ;;
  *) echo "holdfast: No micromamba is pinned for $(uname -sm). Install it yourself." >&2 && exit 1 ;;
esac
releases=${MICROMAMBA_RELEASES_URL:-https://github.com/mamba-org/micromamba-releases/releases/download}
url=${releases%/}/$version/micromamba-$platform

download=$1.part
trap 'rm -f "$download"' EXIT
echo "holdfast: Downloading micromamba $version." >&2
if command -v curl >/dev/null; then
  curl --fail --silent --show-error --location --retry 2 --output "$download" "$url" || fail "Could not download $url."
elif command -v wget >/dev/null; then
  wget --no-verbose --tries 3 --output-document "$download" "$url" || fail "Could not download $url."
else
  fail 'Downloading takes curl or wget, and neither is here.'
fi

if command -v sha256sum >/dev/null; then actual=$(sha256sum <"$download"); else actual=$(shasum -a 256 <"$download"); fi
[ "${actual%% *}" = "$expected" ] || fail "$url has the checksum ${actual%% *} instead of $expected."
chmod +x "$download"
mv "$download" "$1"
