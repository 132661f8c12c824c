import { isHeldBackByAppArmor, profileCommand } from './apparmor.ts';

/** Set by docker/holdfast.Dockerfile. */
export const isInImage = () => process.env.container === 'holdfast';

export const IN_IMAGE =
  "Commands cannot run: Holdfast's image has no sandbox of its own, as Docker forbids the namespaces. " +
  'Give it the Docker socket and SANDBOX_BACKEND=docker, or use Compose. docs/deploy.md has both.';

/** What to do where bubblewrap is installed and does not work. */
export function adviceOnNamespaces(): string {
  if (isHeldBackByAppArmor()) {
    return `AppArmor forbids its user namespaces. \`holdfast setup sandbox\` allows them for Holdfast's programs alone, as does this command:\n${profileCommand()}`;
  }
  return (
    'Bubblewrap needs Linux with unprivileged user namespaces; docs/sandbox.md says how to allow them. ' +
    'To run commands unconfined instead, set SANDBOX_BACKEND=host.'
  );
}
