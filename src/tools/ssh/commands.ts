import { z } from 'zod';
import type { CallResult } from '../../contracts/transcript.ts';
import { Command, quoted } from '../shell.ts';
import { failure } from '../tool.ts';
import { MAX_TIMEOUT_SECS, type SshParts, sshTool, type Visit } from './target.ts';

const withoutInput = (command: string) => `sh -c ${quoted(`exec </dev/null\n${command}`)}`;

const running = {
  effect: 'once' as const,
  input: z.object({ command: Command, timeout_secs: z.number().positive().max(MAX_TIMEOUT_SECS).default(30) }),
  subject: ({ command }: { command: string }) => command,
  timeoutSecs: ({ timeout_secs }: { timeout_secs: number }) => timeout_secs,
};

async function report(line: string, { session, signal, showOutput }: Visit, input?: string): Promise<CallResult> {
  const { output, exitCode } = await session.exec(line, { input, onOutput: showOutput });
  const cutOff = signal.aborted ? 'Stopped at its time limit' : 'It was killed, or the connection was lost';
  const end = exitCode === undefined ? `${cutOff}. Check what it did before repeating it.` : `Exit code ${exitCode}.`;
  return { ok: exitCode === 0, text: `${output.trimEnd() || '(no output)'}\n[${end}]` };
}

export const commandTools = (parts: SshParts) => [
  sshTool(parts, {
    ...running,
    name: 'ssh_exec',
    mode: 'exec',
    description: "Run a command with sh on this chat's SSH target.",
    touches: ({ command }) => ({ commands: [command] }),
    run: ({ command }, visit) => report(withoutInput(command), visit),
  }),

  sshTool(parts, {
    ...running,
    name: 'ssh_sudo_exec',
    mode: 'sudo_exec',
    description: "Run a command with sh as root on this chat's SSH target. Leave out the word sudo.",
    touches: ({ command }) => ({ commands: [`sudo ${withoutInput(command)}`, command] }),
    run({ command }, visit) {
      const password = visit.sudoPassword()?.replace(/\r?\n$/, '');
      if (!password) return report(`sudo -n -- ${withoutInput(command)}`, visit);
      // After a wrong password, sudo finds the end of its input and gives up.
      return report(`head -n 1 | sudo -k -S -p '' -- ${withoutInput(command)}`, visit, `${password}\n`);
    },
  }),

  sshTool(parts, {
    name: 'ssh_check_process',
    mode: 'check_process',
    description: "List the processes of this chat's SSH target whose command line holds a text.",
    effect: 'read',
    input: z.object({ pattern: z.string().min(1).max(1000) }),
    subject: ({ pattern }) => pattern,
    timeoutSecs: () => 30,
    async run({ pattern }, { session }) {
      const { output, exitCode } = await session.exec('ps -A -ww -o pid,user,etime,args');
      if (exitCode !== 0) return failure(`ps failed: ${output}`);
      const [head, ...rows] = output.trimEnd().split('\n');
      const found = rows.filter((row) => row.includes(pattern));
      return found.length > 0 ? [head, ...found].join('\n') : 'No process matches.';
    },
  }),
];
