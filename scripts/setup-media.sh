#!/bin/sh
# setup-media.sh [--update]: installs ffmpeg and yt-dlp unless they are there, and prints the folder that holds them.
set -eu

checkout=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$checkout/scripts/environments.sh"
media=$cache/media

has_media() { [ -e "$media/.complete" ] && cmp -s "$checkout/scripts/media.yml" "$media/.source"; }

install_media() {
  say "Installing ffmpeg and yt-dlp in $media (about 850 MB)."
  create_environment "$checkout/scripts/media.yml" "$media"
  cp "$checkout/scripts/media.yml" "$media/.source"
}

ensure has_media install_media "$cache"

# Sites change faster than conda-forge's yt-dlp does, so this takes its makers' latest release.
if [ "${1:-}" = --update ]; then
  umask 022
  "$media/bin/python" -m pip install --quiet --root-user-action=ignore --upgrade 'yt-dlp[default]' >&2 ||
    fail 'Could not update yt-dlp; the cause is above.'
fi
echo "$media/bin"
