import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JobRecord } from './job-record.ts';
import type { JobSpec } from './sandbox.ts';

// The comments are left out of the command line, which operators read in `ps`.
const SCRIPT = readFileSync(join(import.meta.dirname, 'job-wrapper.sh'), 'utf8').replace(/^\s*(#.*\n)?/gm, '');

/** The script goes by value, since the commands' user may have no way to this folder. */
export function wrapperCommand(options: {
  bash: string;
  record: Pick<JobRecord, 'folder' | 'marker'>;
  spec: JobSpec;
  outputMb: number;
  confined: string[];
}): string[] {
  const { bash, record, spec, outputMb, confined } = options;
  const seconds = Math.max(1, Math.round(spec.timeoutMs)) / 1000;
  const terms = [record.folder, seconds, outputMb, spec.interactive].map(String);
  return [bash, '--norc', '-c', SCRIPT, record.marker, ...terms, ...confined];
}
