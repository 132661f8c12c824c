import { buffer } from 'node:stream/consumers';
import type { StackLogs } from '../../contracts/stack-logs.ts';
import { upTo } from '../file-access.ts';
import { type Job, type JobEnd, type Sandbox, SandboxError } from '../sandbox.ts';
import { type Arguments, MAX_INSPECTION_BYTES, type Operation } from './protocol.ts';

/** Short enough for a proxy in between, and for the caller to notice a broker that has vanished. */
const WAIT_MS = 20_000;

export interface Request {
  /** Aborts when the caller hangs up. */
  signal: AbortSignal;
  /** What follows the arguments. */
  content: AsyncIterable<Uint8Array>;
}

export type Handlers = { [Name in Operation]: (args: Arguments<Name>, request: Request) => unknown };
export type Answer<Name extends Operation> = Awaited<ReturnType<ReturnType<typeof operationsOn>[Name]>>;

export function operationsOn(sandbox: Sandbox) {
  const jobOf = ({ workspace, job }: Arguments<'end'>) => sandbox.workspace(workspace).job(job);

  function stackLogs(): StackLogs {
    if (sandbox.stackLogs) return sandbox.stackLogs;
    throw new SandboxError('The logs cannot be read: the broker does not use Docker.');
  }

  return {
    ping: () => {},
    traits: () => sandbox.traits(),
    pack: () => sandbox.pack(),
    unpack: (_, { content }) => sandbox.unpack(content),
    read: ({ workspace, path }) => sandbox.workspace(workspace).read(path),
    async write({ workspace, path }, { content }) {
      await sandbox.workspace(workspace).write(path, content);
      await sandbox.workspace(workspace).flush();
    },
    async inspect({ workspace, argv, maxBytes }, { signal, content }) {
      const tooLarge = () => new SandboxError('The broker refused the input: it is too large.');
      const options = { signal, maxBytes, input: await buffer(upTo(MAX_INSPECTION_BYTES, content, tooLarge)) };
      const { exitCode, bytes, stderr, truncated } = await sandbox.workspace(workspace).inspect(argv, options);
      return { exitCode, base64: bytes.toString('base64'), stderr, truncated };
    },
    provide: ({ workspace, kit }, { signal }) => sandbox.workspace(workspace).provide(kit, { signal, onProgress() {} }),
    flush: ({ workspace }) => sandbox.workspace(workspace).flush(),
    recreate: ({ workspace }) => sandbox.workspace(workspace).recreate(),
    start: (args) => jobOf(args).start({ reach: undefined, ...args.spec }),
    async wait(args, { signal }) {
      const news = await awaitNews(jobOf(args), args, signal);
      if (news.end) await sandbox.workspace(args.workspace).flush();
      return news;
    },
    end: (args) => jobOf(args).end(),
    connections: (args) => jobOf(args).connections(),
    output: (args) => jobOf(args).output(args),
    async saveOutput(args) {
      await jobOf(args).saveOutput(args.path);
      await sandbox.workspace(args.workspace).flush();
    },
    input: (args) => jobOf(args).input(args.text),
    kill: (args) => jobOf(args).kill(),
    forget: (args) => jobOf(args).forget(),
    forgetJobs: (expiry) => sandbox.forgetJobs(expiry),
    logSources: (query) => stackLogs().sources(query),
    logs: (query) => stackLogs().fetch(query),
  } satisfies Handlers;
}

async function awaitNews(
  job: Job,
  { watch, seen }: Arguments<'wait'>,
  hungUp: AbortSignal,
): Promise<{ end?: JobEnd; latest?: string }> {
  const news = new AbortController();
  const timer = setTimeout(() => news.abort(), WAIT_MS);
  let latest: string | undefined;
  function onOutput(text: string): void {
    if (text === seen) return;
    latest = text;
    news.abort();
  }

  try {
    return { end: await job.wait({ signal: AbortSignal.any([hungUp, news.signal]), ...(watch && { onOutput }) }) };
  } catch (error) {
    if (error !== news.signal.reason) throw error;
    return { latest };
  } finally {
    clearTimeout(timer);
  }
}
