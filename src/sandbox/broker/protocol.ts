/**
 * The broker's whole surface: `POST /v1/<operation>` with a bearer token and the arguments as JSON. A caller names
 * workspaces, jobs and paths within a workspace, and never an image, a mount or a cap.
 *
 * Bytes are the answer to `read` and `pack`, and follow the line of arguments of `write` and `unpack`. Status 422 is a
 * SandboxError.
 */
import { z } from 'zod';
import type { SandboxSettings } from '../../config/sections/sandbox.ts';
import { Reach, UnseenSecret } from '../../contracts/egress.ts';
import { Kit } from '../../contracts/kits.ts';
import { LogQuery, SourceQuery } from '../../contracts/stack-logs.ts';
import { MB } from '../caps.ts';

const InWorkspace = z.strictObject({ workspace: z.string() });
const OfFile = InWorkspace.extend({ path: z.string() });
const OfJob = InWorkspace.extend({ job: z.string() });
const size = (maxBytes: number) => z.int().min(0).max(maxBytes);

const Spec = z.strictObject({
  command: z.string(),
  timeoutMs: z.number().positive(),
  interactive: z.boolean(),
  secrets: z.record(z.string().regex(/^\w+$/), z.string()).optional(),
  unseen: z.array(UnseenSecret).optional(),
  reach: Reach.optional(),
});

/** For a program's input, and for its output. */
export const MAX_INSPECTION_BYTES = 256 * MB;

export const OPERATIONS = {
  ping: z.strictObject({}),
  traits: z.strictObject({}),
  pack: z.strictObject({}),
  unpack: z.strictObject({}),
  forgetJobs: z.strictObject({ beforeMs: z.number(), keep: z.array(z.string()) }),
  read: OfFile,
  write: OfFile,
  /** Its standard input follows the arguments. */
  inspect: InWorkspace.extend({ argv: z.array(z.string()).min(1), maxBytes: size(MAX_INSPECTION_BYTES) }),
  provide: InWorkspace.extend({ kit: Kit }),
  flush: InWorkspace,
  recreate: InWorkspace,
  start: OfJob.extend({ spec: Spec }),
  /** Answers at the job's end, or with output other than what the caller has `seen`, or after a while. */
  wait: OfJob.extend({ watch: z.boolean(), seen: z.string() }),
  end: OfJob,
  connections: OfJob,
  output: OfJob.extend({ headBytes: size(MB), tailBytes: size(MB) }),
  saveOutput: OfJob.extend({ path: z.string() }),
  input: OfJob.extend({ text: z.string() }),
  kill: OfJob,
  forget: OfJob,
  logSources: SourceQuery,
  logs: LogQuery,
};

export type Operation = keyof typeof OPERATIONS;
export type Arguments<Name extends Operation> = z.output<(typeof OPERATIONS)[Name]>;

export const REFUSED = 422;

export type BrokerSettings = Pick<SandboxSettings, 'SANDBOXD_SOCKET' | 'SANDBOXD_URL' | 'SANDBOXD_TOKEN'>;

/** Where a broker that was given no token keeps its own. */
export const tokenFileOf = (socket: string) => `${socket}.token`;
