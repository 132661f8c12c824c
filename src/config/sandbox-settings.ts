import { z } from 'zod';
import { choice, flag, integer, list } from './fields.ts';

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
  SANDBOX_BACKEND: choice(['bubblewrap', 'docker', 'broker', 'host'], 'bubblewrap').describe(
    'What confines commands. `host` runs them unconfined, with all the rights of Holdfast itself.',
  ),
  SANDBOX_NETWORK: flag(true).describe('Whether commands can reach the internet.'),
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
};

export type SandboxSettings = z.output<z.ZodObject<typeof sandboxSettings>>;
