#!/bin/sh
# install-kit.sh NAME [--update]: installs a kit of kits/ unless it is there, and prints the folder of its programs.
# src/sandbox/kits.ts reads what this leaves.
set -eu

checkout=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$checkout/scripts/environments.sh"

recipe=$checkout/scripts/kits/$1
# Its name does not follow its pins, since scripts in workspaces name its Python.
kit=$cache/kits/$1

has_kit() { cat "$recipe.yml" "$recipe.sh" | cmp -s - "$kit/.recipe"; }

# expose PROGRAM...: of a kit's many programs, only these go on commands' PATH.
expose() { for program in "$@"; do ln -s "../bin/$program" exposed; done; }

install_kit() {
  say "Installing the ${kit##*/} kit in $kit. This happens once."
  create_environment "$recipe.yml" "$kit"
  cd "$kit"
  mkdir exposed
  . "$recipe.sh"
  cat "$recipe.yml" "$recipe.sh" >.recipe.part
  sync -f . 2>/dev/null || sync
  mv .recipe.part .recipe
}

# Sandboxed commands may run as another user.
umask 022
ensure has_kit install_kit "$cache/kits"

# Sites change faster than conda-forge's yt-dlp does, so this takes its makers' latest release.
if [ "${2:-}" = --update ]; then
  "$kit/bin/python" -m pip install --quiet --root-user-action=ignore --upgrade 'yt-dlp[default]' >&2 ||
    fail 'Could not update yt-dlp; the cause is above.'
fi
echo "$kit/exposed"
