import { z } from 'zod';
import { SandboxTerms } from '../projects.ts';
import type { EndpointTable } from './endpoint.ts';

export const projectEndpoints = {
  'POST /sandbox/check': {
    summary: 'Find out which of these terms a new conversation can have. Only a project is ever left out',
    body: SandboxTerms,
    response: z.object({
      sandbox: SandboxTerms.optional().describe('Left out if that leaves an ordinary sandbox.'),
      notice: z.string().optional().describe('Why the project was left out.'),
    }),
  },
} satisfies EndpointTable;
