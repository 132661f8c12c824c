import { dirname } from 'node:path';
import { shell } from './engine.ts';
import { IMAGE_PACKAGES } from './obstacle.ts';

const PACK = String.raw`
  socket=$1 image=$2 toolchain=$3; shift 3
  root=$(mktemp -d); trap 'rm -rf "$root"' EXIT
  mkdir -p "$root"/usr/local/bin "$root"/{tmp,run}; chmod 755 "$root"
  ln -s usr/{bin,sbin,lib,lib64} "$root"
  ln -s /opt/toolchain/bin/{node,npm} "$root"/usr/local/bin

  packages=$(apt-cache -o Dir::State::Lists=/nonexistent depends --recurse --installed --important "$@" | grep '^[a-z]')
  {
    { dpkg-query -L $packages 2>/dev/null || true; } | sed -E 's,^/(s?bin|lib|lib64)/,/usr&,' |
      grep -Ev '^(/\.$|[^/]|$|/root$|/(s?bin|lib|lib64)$|/usr/share/(doc|man|locale|info|perl)|/usr/lib/[^/]+/(perl|gconv))'
    find /etc/alternatives /etc/ssl/certs /usr/lib/python3* -xdev \( -path '/etc/*' -o -name '*.pyc' \) -print
    find /usr/bin /usr/sbin -lname '/etc/alternatives/*'
    find "$toolchain"/bin/{node,npm} "$toolchain"/lib/node_modules/npm
    for library in $(ldd "$toolchain"/bin/node | grep -o "$toolchain/[^ ]*"); do realpath -s "$library"; realpath "$library"; done
  } | sort -u | tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null |
    tar -x --transform "s,^$(echo "$toolchain" | cut -c2-),opt/toolchain," -C "$root"
  tar -c -C "$root" . | docker -H "unix://$socket" import - "$image"`;

/** No image can be pulled in tests, so this packs one from the machine's own packages and the toolchain's Node. */
export async function packImage(socket: string, image: string) {
  await shell(PACK, socket, image, dirname(dirname(process.execPath)), ...IMAGE_PACKAGES);
}
