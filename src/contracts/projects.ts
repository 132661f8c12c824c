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

/** A project's files as they were before a task, or before an undo. */
export const Snapshot = z.object({
  id: z.uuid().describe("Before a task, the task's id."),
  before: z.enum(['task', 'undo']),
  at: z.iso.datetime(),
});
export type Snapshot = z.infer<typeof Snapshot>;

export const UndoOrder = z.object({
  snapshot: z
    .string()
    .regex(/^[\da-f-]{4,36}$/, "Use a snapshot's id, or its start.")
    .optional()
    .describe('If left out, the one before the latest task whose changes still stand.'),
  paths: z.array(z.string().min(1).max(4096)).max(1000).default([]).describe('Only these files and folders.'),
  deleteNew: z.boolean().default(false).describe('Also delete the files that were made since.'),
  dryRun: z.boolean().default(false),
});
export type UndoOrder = z.infer<typeof UndoOrder>;

const Files = z.object({ total: z.number(), paths: z.array(z.string()).describe('The first 200.') });

/** How the project differed from a snapshot. */
export const Undone = z.object({
  snapshot: Snapshot.optional().describe('Left out if none was named, and none differs from the project.'),
  deleted: Files,
  changed: Files,
  added: Files,
  saved: z.uuid().optional().describe('If the undo changed anything, the snapshot that was taken before it.'),
});
export type Undone = z.infer<typeof Undone>;
