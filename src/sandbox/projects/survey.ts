/** What survey.py last found in a project. It is on disk, so that every process hides the same files. */
import { z } from 'zod';
import { replaceFile } from '../../system/files.ts';
import { textIfPresent } from '../errno.ts';
import type { Survey } from '../sandbox.ts';
import type { Order } from './orders.ts';

const Found = z.object({
  hidden: z.array(z.string()),
  standIns: z.record(z.string(), z.string().regex(/^\d+-[\da-f]+$/)).default({}),
  rules: z.array(z.string()),
});

export function surveyIn(file: string, order: Order): Survey {
  function stored() {
    const text = textIfPresent(file);
    return text === undefined ? undefined : Found.parse(JSON.parse(text));
  }

  async function renew(signal?: AbortSignal) {
    const before = stored();
    const found = Found.parse(await order({ do: 'survey', hidden: before?.hidden ?? [] }, signal));
    if (JSON.stringify(found) !== JSON.stringify(before)) replaceFile(file, JSON.stringify(found), 0o600);
    return found;
  }

  return { renew, latest: async () => stored() ?? renew() };
}
