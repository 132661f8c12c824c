import { z } from 'zod';

export const HostFolder = z
  .string()
  .max(4096)
  .regex(/^\/\P{Cc}*$/u, 'Use an absolute path with no control characters.');

/** How one chat's sandbox differs from the usual. It is fixed when the chat is made. */
export const SandboxTerms = z.object({
  project: HostFolder.optional().describe("A folder of the service's machine, which commands see as /workspace."),
  read: z.array(HostFolder).max(20).default([]).describe('Further folders that commands may read, at their own paths.'),
  write: z.array(HostFolder).max(20).default([]).describe('Further folders that they may also change.'),
  offline: z.boolean().default(false).describe('Whether commands are cut off from the network.'),
});
export type SandboxTerms = z.infer<typeof SandboxTerms>;
