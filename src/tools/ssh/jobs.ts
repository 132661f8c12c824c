// A command that outlives its connection. All that is known of it lies in one folder on the target.
import type { CallResult } from '../../contracts/transcript.ts';
import { quoted } from '../../text/shell.ts';
import { soFar } from '../long-output.ts';
import { failure } from '../tool.ts';
import type { Session } from './session.ts';

const MAX_TAIL_BYTES = 16_000;
/** 16 MiB, in the blocks of `ulimit`. */
const MAX_OUTPUT_BLOCKS = 32_768;

const folderOf = (jobId: string) => `/tmp/holdfast-job-${jobId}`;

/** Runs `$2`, with its record in the folder `$1`. Output that cannot be kept is dropped, as work cut short may do harm. */
const RECORD = `{ sh -c "$2" 2>&1; echo $? >"$1/exit"; } | {
  while (ulimit -c 0; ulimit -f ${MAX_OUTPUT_BLOCKS}; exec cat >>"$1/output"); [ $? -gt 128 ]; do
    echo "[Earlier output was dropped.]" >"$1/output"
  done
  cat >/dev/null
}`;

const DETACH = `nohup sh -c ${quoted(RECORD)} sh "$1" "$2" </dev/null >/dev/null 2>&1 &
echo $! >"$1/pid"`;

/** `prefix` may be sudo. The files are made before it, so that the login user can read them. */
export function lineToStart(jobId: string, command: string, prefix: string): string {
  const folder = folderOf(jobId);
  const prepare = `(umask 077 && mkdir ${folder} && cd ${folder} && touch output exit pid)`;
  return `sh -c ${quoted(`${prepare} && ${prefix}sh -c ${quoted(DETACH)} sh ${folder} ${quoted(command)}`)}`;
}

export async function checkJob(session: Session, jobId: string, tailLines: number): Promise<string | CallResult> {
  const folder = folderOf(jobId);
  // A process id alone may be another program's by now. The end is read after it, as the job may end in between.
  const script = `cd ${folder} || exit
    echo $(ps -ww -o pgid= -o args= -p "$(cat pid)" 2>/dev/null | awk '/${jobId}/ { print $1; exit }'),$(cat exit)
    tail -c ${MAX_TAIL_BYTES} output | tail -n ${tailLines}`;
  const { output } = await session.exec(`sh -c ${quoted(script)}`);
  const [, group, exitCode, tail = ''] = /^(\d*),(\d*)\n(.*)/ms.exec(output) ?? [];
  if (group === undefined) return failure(`The target has no record of that job: ${output.trim()}`);

  const unended = group ? `Running. To stop it: kill -s TERM -- -${group}` : 'It was killed, or the host restarted';
  const state = exitCode ? `Exit code ${exitCode}` : unended;
  const start = Buffer.byteLength(tail) >= MAX_TAIL_BYTES ? '…' : '';
  return `${start}${soFar(exitCode ? `${tail}\n` : tail)}\n[${state}. Its output is in ${folder}/output.]`;
}
