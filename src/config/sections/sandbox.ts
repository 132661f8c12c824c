import { z } from 'zod';
import { bearerToken, choice, decimal, flag, integer, list, text, textOr, url } from '../fields.ts';

const LOOPBACK_PORT = /^(?:localhost|127\.0\.0\.1):(\d{1,5})$/i;
const Range = z.union([z.ipv4(), z.cidrv4()]);

/** A range of addresses, or one TCP port of the host's loopback. */
export type AllowedAddress = { range: string } | { loopbackPort: number };

const allowedAddress = z.string().transform((typed, context): AllowedAddress => {
  const port = Number(LOOPBACK_PORT.exec(typed)?.[1]);
  if (port >= 1 && port <= 65_535) return { loopbackPort: port };
  if (Range.safeParse(typed).success && !typed.startsWith('127.')) return { range: typed };

  context.addIssue(
    'Use IPv4 addresses (192.168.1.20), ranges (10.0.0.0/24) or ports of this machine (localhost:11434).',
  );
  return z.NEVER;
});

export const sandboxSettings = {
  SANDBOX_BACKEND: choice(['bubblewrap', 'seatbelt', 'docker', 'broker', 'host']).describe(
    'What confines commands. Unset, it is `bubblewrap`, or `seatbelt` on macOS. `host` runs them unconfined, with all the rights of Holdfast itself.',
  ),
  SANDBOX_NETWORK: flag(true).describe('Whether commands can reach the internet.'),
  NETWORK_GUARD: choice(['where-needed', 'always', 'never'], 'where-needed').describe(
    'Which chats have a [guarded network](egress.md). It is needed with a project or a secret, and once mail or a calendar is read.',
  ),
  SANDBOX_ALLOWED_ADDRESSES: list(allowedAddress).describe(
    'Private addresses that commands may reach: 192.168.1.20, 10.0.0.0/24, localhost:11434.',
  ),
  SANDBOX_MEMORY_MB: integer({ min: 64, max: 4_194_304, default: 4096 }).describe(
    'The most memory that one command may use.',
  ),
  SANDBOX_MAX_PROCESSES: integer({ min: 16, max: 1_000_000, default: 512 }).describe(
    'The most processes and threads that one command may have at once.',
  ),
  SANDBOX_MAX_OUTPUT_MB: integer({ min: 1, max: 65_536, default: 100 }).describe(
    'The most that one command may print.',
  ),
  SANDBOX_DISK_MB: integer({ min: 1, max: 67_108_864, default: 10_240 }).describe(
    'The most disk space that one workspace may take.',
  ),
  PROJECT_SNAPSHOT_MB: integer({ min: 0, max: 1_048_576, default: 1024 }).describe(
    'The largest project that is snapshotted before each task, for `holdfast undo`. 0 turns snapshots off.',
  ),
  SANDBOX_IMAGE: textOr('holdfast-sandbox').describe("In Docker, the image of a workspace's container."),
  SANDBOX_CPUS: decimal({ min: 0.1, max: 1024, default: 2 }).describe(
    'In Docker, how many cores one workspace may keep busy.',
  ),
  SANDBOX_IDLE_SECS: integer({ min: 1, max: 86_400, default: 300 }).describe(
    "In Docker, how long a workspace's container stays up with nothing to do.",
  ),
  SANDBOX_DOCKER_SOCKET: textOr('/var/run/docker.sock').describe("The Docker engine's socket."),
  SANDBOXD_SOCKET: text().describe("The broker's unix socket: where it listens, and where Holdfast finds it."),
  SANDBOXD_URL: url().describe('The same for a broker on another machine, such as `http://10.0.0.5:8481`.'),
  SANDBOXD_TOKEN: bearerToken().describe(
    'The token that the broker and its callers share. Unset, the broker keeps one in a file beside its socket.',
  ),
  STACK_LOGS_PROJECT: text().describe(
    'The Compose project whose logs admins may read. Unset, it is the one that the broker runs in.',
  ),
};

export type SandboxSettings = z.output<z.ZodObject<typeof sandboxSettings>>;

export function hasBroker({ SANDBOX_BACKEND, SANDBOXD_URL, SANDBOXD_SOCKET }: SandboxSettings): boolean {
  return SANDBOX_BACKEND === 'broker' && Boolean(SANDBOXD_URL || SANDBOXD_SOCKET);
}
