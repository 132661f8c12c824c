import { z } from 'zod';

/** One thing that the doctor, or set-up, has looked at. */
export const Finding = z.object({
  subject: z.string(),
  grade: z.enum(['broken', 'warning', 'good']),
  text: z.string(),
  fix: z.string().optional(),
});
export type Finding = z.infer<typeof Finding>;
