import { Refusal } from '../refusal.ts';
import type { Router } from '../router.ts';

export function projectRoutes(route: Router): void {
  route('POST /sandbox/check', async ({ body: { project, read, write, offline } }) => {
    const cause = 'This sandbox cannot mount folders.';
    if (read.length > 0 || write.length > 0 || offline) throw new Refusal(409, cause);
    return { notice: project && `${cause} The task gets an empty workspace of its own.` };
  });
}
