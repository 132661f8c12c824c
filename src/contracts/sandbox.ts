import { z } from 'zod';

/** What commands can do on this machine. Set-up, the doctor and the prompt all speak from it. */
export const SandboxTraits = z.object({
  backend: z.string(),
  /** With `proxy`, only programs that obey HTTP_PROXY and HTTPS_PROXY get out. */
  network: z.enum(['direct', 'proxy', 'none']),
  /** Why it is no more than that, as a clause. */
  networkCause: z.string().optional(),
  /** Whether commands find the workspace at /workspace, and not only as the folder that they start in. */
  mountsWorkspace: z.boolean(),
});
export type SandboxTraits = z.infer<typeof SandboxTraits>;
