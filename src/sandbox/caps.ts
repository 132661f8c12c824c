import type { SandboxSettings } from '../config/sections/sandbox.ts';
import { type Load, type ProcessFacts, proportionalKb, residentKb } from './processes.ts';
import type { JobEnd } from './sandbox.ts';

export const MB = 1024 * 1024;

/** The wrapper's own processes, which are in a job's tree but are not the command's. */
const WRAPPER_PROCESSES = 6;

const CAUSES = {
  time: (seconds: number) => `It ran past its time limit of ${seconds} s.`,
  output: (mb: number) =>
    `It printed more than the output cap of ${mb} MB (SANDBOX_MAX_OUTPUT_MB), which is never above the disk cap.`,
  memory: (mb: number) => `It ran out of memory; the cap is ${mb} MB (SANDBOX_MEMORY_MB).`,
  processes: (count: number) => `It reached the cap of ${count} processes and threads (SANDBOX_MAX_PROCESSES).`,
  disk: (mb: number) => `The workspace reached its disk cap of ${mb} MB (SANDBOX_DISK_MB). Delete files to make room.`,
  unwritable: () => "Its output could not be stored: the host's disk may be full.",
};

export type Cap = keyof typeof CAUSES;

export interface Breach {
  cap: Cap;
  limit: number;
}

/**
 * The kernel's limits refuse a request and tell nobody but the program that made it. These are the words with which
 * shells, Python, Node and libc pass such a refusal on.
 */
const REFUSALS = [
  {
    cap: 'memory',
    setting: 'SANDBOX_MEMORY_MB',
    words:
      /^MemoryError|cannot allocate|memory exhausted|std::bad_alloc|Array buffer allocation failed|(process|heap) out of memory/im,
  },
  {
    cap: 'processes',
    setting: 'SANDBOX_MAX_PROCESSES',
    words: /Cannot fork|fork: Resource temporarily|can't start new thread|spawn \S+ EAGAIN|fork.*\nBlockingIOError/s,
  },
  { cap: 'disk', setting: 'SANDBOX_DISK_MB', words: /File size limit exceeded|\[Errno 27\]|EFBIG/ },
] as const;

const KILLED_FOR_FILE_SIZE = 128 + 25;

export function isCap(word: string): word is Cap {
  return Object.hasOwn(CAUSES, word);
}

export function capped(cap: Cap, limit: number): JobEnd {
  return { kind: 'capped', cause: CAUSES[cap](limit) };
}

/** Output counts against the disk cap, which is checked only now and then. */
export const outputCapMb = (settings: SandboxSettings) =>
  Math.min(settings.SANDBOX_MAX_OUTPUT_MB, settings.SANDBOX_DISK_MB);

export const processCap = (settings: SandboxSettings) => settings.SANDBOX_MAX_PROCESSES + WRAPPER_PROCESSES;

/** Options for `prlimit`. They hold for each process, with or without the service. */
export function kernelLimits(settings: SandboxSettings): string[] {
  return [
    '--core=0',
    `--data=${settings.SANDBOX_MEMORY_MB * MB}`,
    `--fsize=${settings.SANDBOX_DISK_MB * MB}`,
    `--nproc=${processCap(settings)}`,
  ];
}

/** The cap that a failed command ran into, if its end shows one. */
export function refusalBehind(exitCode: number, lastOutput: string, settings: SandboxSettings): JobEnd | undefined {
  if (exitCode === KILLED_FOR_FILE_SIZE) return capped('disk', settings.SANDBOX_DISK_MB);
  const refusal = REFUSALS.find(({ words }) => words.test(lastOutput));
  return refusal && capped(refusal.cap, settings[refusal.setting]);
}

export const loadCap = (settings: SandboxSettings): Load => ({
  threads: processCap(settings),
  kb: settings.SANDBOX_MEMORY_MB * 1024,
});

/** What a job's processes hold together. Its memory is an upper bound for as long as that is within the cap. */
export function loadOf(tree: ProcessFacts[], settings: SandboxSettings): Load {
  const total = (measure: (facts: ProcessFacts) => number) => tree.reduce((sum, facts) => sum + measure(facts), 0);
  const atMostKb = total(({ pid }) => residentKb(pid));
  return {
    threads: total(({ threads }) => threads),
    kb: atMostKb > loadCap(settings).kb ? total(({ pid }) => proportionalKb(pid)) : atMostKb,
  };
}

export function breachBy(load: Load, settings: SandboxSettings): Breach | undefined {
  const cap = loadCap(settings);
  if (load.threads > cap.threads) return { cap: 'processes', limit: settings.SANDBOX_MAX_PROCESSES };
  return load.kb > cap.kb ? { cap: 'memory', limit: settings.SANDBOX_MEMORY_MB } : undefined;
}
