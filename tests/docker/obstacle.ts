import { spawnSync } from 'node:child_process';

/** The Debian packages that the tests' image is made from. `.ci/run` installs them. */
export const IMAGE_PACKAGES = [
  ...['bash', 'dash', 'coreutils', 'findutils', 'grep', 'sed', 'util-linux', 'libc-bin', 'iptables', 'iproute2'],
  ...['python3', 'python3-pip', 'git', 'curl', 'ca-certificates', 'ripgrep'],
];

function findObstacle() {
  if (process.getuid() !== 0) return 'only root can start an engine';
  const wanted = ['docker.io', ...IMAGE_PACKAGES];
  const { stdout } = spawnSync('dpkg-query', ['-Wf', `\${db:Status-Status} \${Package}\n`, ...wanted], {
    encoding: 'utf8',
  });
  const missing = wanted.filter((name) => !stdout?.split('\n').includes(`installed ${name}`));
  return missing.length > 0 ? `they need Debian's ${missing.join(', ')}` : undefined;
}

const obstacle = findObstacle();

/** In CI nothing is left out, so there an obstacle fails the tests. */
export const leaveOutDocker = obstacle !== undefined && !process.env.CI;

if (import.meta.main && leaveOutDocker) console.error(`The Docker tests are left out: ${obstacle}.`);
