/**
 * Files are read and written by small programs inside the sandbox. The host never opens a path that a command could
 * have turned into a link, so there is no check to race.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Duplex, PassThrough, type Readable } from 'node:stream';
import { promisify } from 'node:util';
import { MB } from './caps.ts';
import { OUTER_ENVIRONMENT } from './environment.ts';
import { rethrowAsRefusal } from './errno.ts';
import { toText } from './job-output.ts';
import { nearMatchOf } from './near-match.ts';
import { kill } from './processes.ts';
import { type Inspection, type InspectOptions, SandboxError } from './sandbox.ts';
import type { Site } from './site.ts';
import { workspacePath } from './workspace-path.ts';

const MAX_COMPLAINT_BYTES = 8192;
/** A file that takes longer than this to give its first byte was swapped for a FIFO after it was checked. */
const READ_PATIENCE_MS = 30_000;

const NO_SUCH_FILE = 4;

const RESOLVE = `
  refuse() { echo "$1" >&2; exit 1; }
  file=$(realpath -m -- "$1" && echo .) || exit; file=\${file%?.}
  case $file/ in "$(pwd -P)"/*) ;; *) refuse 'it is a link to somewhere outside the workspace' ;; esac
  [ ! -d "$file" ] || refuse 'it is a folder'
  [ ! -c "$file" ] || refuse 'it is hidden, as it may hold secrets. reveal_secret_file asks the user to show it'
  [ ! -e "$file" ] || [ -f "$file" ] || refuse 'it is not a regular file'`;

const READ = `${RESOLVE}
  [ -e "$file" ] || exit ${NO_SUCH_FILE}
  exec cat -- "$file"`;

// Input also ends when the service dies, so the draft replaces the file only on a go-ahead through descriptor 3.
const WRITE = `${RESOLVE}
  folder=\${file%/*}; draft=$folder/.holdfast-$2
  [ -d "$folder" ] || mkdir -p -- "$folder" || exit
  [ ! -e "$file" ] || [ -w "$file" ] || refuse 'it is read-only'
  cat >"$draft" && read -r go <&3 && { [ ! -e "$file" ] || chmod --reference="$file" "$draft"; } &&
    mv -fT -- "$draft" "$file" || { status=$?; rm -f -- "$draft"; exit $status; }`;

export async function* readFile(site: Site, path: string): AsyncGenerator<Uint8Array> {
  using program = await run(site, ['sh', '-c', READ, 'sh', workspacePath(path, site)]);
  const patience = setTimeout(program.stop, READ_PATIENCE_MS);
  try {
    for await (const chunk of program.stdout) {
      clearTimeout(patience);
      yield chunk;
    }
  } finally {
    clearTimeout(patience);
  }
  const { exitCode, stderr } = await program.ended;
  if (exitCode === NO_SUCH_FILE) {
    const hint = await nearMatchOf(workspacePath(path, site), (argv, options) => inspect(site, argv, options));
    throw new SandboxError(`Cannot read ${path}: there is no such file.${hint}`);
  }
  if (exitCode !== 0) throw new SandboxError(`Cannot read ${path}: ${reasonIn(stderr)}.`);
}

export async function writeFile(site: Site, path: string, content: string | AsyncIterable<Uint8Array>): Promise<void> {
  using program = await run(site, ['sh', '-c', WRITE, 'sh', workspacePath(path, site), crypto.randomUUID()]);
  program.stdout.resume();
  const capMb = site.settings.SANDBOX_DISK_MB;
  const full = () =>
    new SandboxError(`Cannot write ${path}: the workspace is at its disk cap of ${capMb} MB (SANDBOX_DISK_MB).`);

  let failure: unknown;
  try {
    // One chunk at a time, so that a source may use its buffer again.
    const write = promisify<Uint8Array, void>(program.stdin.write.bind(program.stdin));
    for await (const chunk of upTo(capMb * MB, content, full)) await write(chunk);
    program.stdin.end();
    if (await site.disk().isFull()) throw full();
  } catch (error) {
    failure = error;
    program.stdin.destroy();
  }
  program.control.end(failure ? '' : 'go\n');

  const { exitCode, stderr } = await program.ended;
  // A program that refused has broken the pipe, and its own words are the better ones.
  if (failure && stderr === '') throw failure;
  if (exitCode !== 0) throw new SandboxError(`Cannot write ${path}: ${reasonIn(stderr)}.`);
}

export async function inspect(
  site: Site,
  argv: string[],
  { signal, maxBytes, input }: InspectOptions,
): Promise<Inspection> {
  if (argv.some((argument) => argument.includes('\0'))) throw new SandboxError('An argument cannot contain NUL.');
  using program = await run(site, argv);
  signal.throwIfAborted();
  signal.addEventListener('abort', program.stop);
  try {
    program.stdin.end(input);
    const { bytes, truncated } = await collect(program.stdout, maxBytes, program.stop);
    const { exitCode, stderr } = await program.ended;
    signal.throwIfAborted();
    return { exitCode, stdout: toText(bytes, { stream: truncated }), bytes, stderr, truncated };
  } finally {
    signal.removeEventListener('abort', program.stop);
  }
}

/** Starts a confined program, which is killed when the result is disposed of. */
async function run(site: Site, argv: string[]) {
  const visit = await site.enter().catch(rethrowAsRefusal);
  try {
    const [program = '', ...args] = [...visit.entrance, ...visit.confine(argv, 'inspection')];
    const child = spawn(program, args, {
      cwd: site.folders.files,
      env: OUTER_ENVIRONMENT,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    await once(child, 'spawn');

    const control = child.stdio[3] as Duplex;
    // A program that has already failed takes no more input, and its status says why.
    for (const stream of [child.stdin, control]) stream.on('error', () => stream.destroy());
    const ended = Promise.all([once(child, 'exit'), collect(child.stderr, MAX_COMPLAINT_BYTES)]).then(
      ([, { bytes }]) => ({ exitCode: child.exitCode ?? 137, stderr: toText(bytes) }),
    );
    const stop = () => {
      if (child.pid && child.exitCode === null && child.signalCode === null) kill(-child.pid);
    };
    const dispose = () => {
      stop();
      for (const stream of [child.stdin, child.stdout, control]) stream.destroy();
      visit.leave();
    };
    // Node discards what a child printed if nothing listens by the time it exits.
    const stdout = child.stdout.pipe(new PassThrough());
    return { stdin: child.stdin, stdout, control, ended, stop, [Symbol.dispose]: dispose };
  } catch (error) {
    visit.leave();
    return rethrowAsRefusal(error);
  }
}

/** Keeps the first `maxBytes` of a stream, and drains the rest. */
async function collect(stream: Readable, maxBytes: number, onExcess?: () => void) {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if (size < maxBytes) chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) onExcess?.();
  }
  return { bytes: Buffer.concat(chunks).subarray(0, maxBytes), truncated: size > maxBytes };
}

export async function* upTo(maxBytes: number, content: string | AsyncIterable<Uint8Array>, tooLarge: () => Error) {
  let size = 0;
  for await (const chunk of typeof content === 'string' ? [Buffer.from(content)] : content) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    yield chunk;
  }
}

/** The end of a program's first complaint: "Permission denied" of "cat: /workspace/a: Permission denied". */
function reasonIn(stderr: string): string {
  const [line = ''] = stderr.split('\n');
  return line.split(': ').at(-1) || 'it was interrupted';
}
