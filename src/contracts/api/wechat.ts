import { z } from 'zod';
import type { EndpointTable } from './endpoint.ts';

export const SignInStep = z.union([
  z.object({
    state: z
      .enum(['waiting', 'scanned', 'needs_digits'])
      .describe('With `needs_digits`, the phone shows a number, which the next request must bring.'),
    qr: z.string().describe('What to show as a QR code. It changes when the code is renewed.'),
    ticket: z.string().describe('For the next request.'),
  }),
  z.object({ state: z.literal('done') }),
]);
export type SignInStep = z.infer<typeof SignInStep>;

export const weChatEndpoints = {
  'POST /wechat/sign-in': {
    summary: 'Start a sign-in to WeChat, or with a ticket wait for its next step. Whoever scans is linked to you',
    access: 'admin',
    body: z.object({ ticket: z.string().max(4000).optional(), digits: z.string().trim().max(20).optional() }),
    response: SignInStep,
  },
} satisfies EndpointTable;
