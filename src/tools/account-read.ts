import { noteAccountRead } from '../tasks/index.ts';
import type { Atomic, Finding } from './tool.ts';

/** For a result that tells of what a mail or calendar account holds. */
export function asReadFromAccount(finding: Finding): Atomic {
  return async (chat) => {
    await noteAccountRead(chat);
    return finding;
  };
}
