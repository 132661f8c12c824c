import { lineOf } from '../../../ops/doctor.ts';
import type { Install } from '../../install.ts';
import { permitSandbox } from '../../service/permit-sandbox.ts';
import { lookAtSandbox } from '../doctor.ts';

/** Returns the exit code. */
export async function setUpSandbox(install: Install): Promise<number> {
  if (!(await permitSandbox(install))) return 1;
  const finding = await lookAtSandbox(install);
  console.log(lineOf(finding));
  return Number(finding.grade === 'broken');
}
