import { z } from 'zod';

export const Check = z.object({ ok: z.boolean(), cause: z.string().optional() });
export type Check = z.infer<typeof Check>;

export const Health = z.object({ ok: z.boolean(), checks: z.record(z.string(), Check) });
export type Health = z.infer<typeof Health>;
