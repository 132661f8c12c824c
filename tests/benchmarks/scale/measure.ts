import { readFileSync, writeFileSync } from 'node:fs';
import type { Service } from '../../harness/service.ts';

const TICKS_PER_SEC = 100;
const RESET_PEAK_MEMORY = '5';

/** With that of its children that have ended. */
export function cpuSecsOf({ pid }: { pid: number }): number {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SEC;
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    return 0;
  }
}

/** Without the pages of its program, which the system can drop. */
export const ownMibOf = (pid: number) =>
  Math.round(/^RssAnon:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);

/** Processor time is that of the service, Postgres, Temporal and the sandbox together. Memory is the service's own. */
export async function measure(service: Service, work: () => Promise<void>) {
  const cpuSecs = () => service.processes().reduce((sum, found) => sum + cpuSecsOf(found), 0);
  writeFileSync(`/proc/${service.pid}/clear_refs`, RESET_PEAK_MEMORY);
  const before = { cpuSecs: cpuSecs(), ms: performance.now() };
  await work();
  return {
    Seconds: (performance.now() - before.ms) / 1000,
    'Processor seconds': cpuSecs() - before.cpuSecs,
    'Peak memory, MiB': /^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${service.pid}/status`, 'utf8'))[1] / 1024,
  };
}
