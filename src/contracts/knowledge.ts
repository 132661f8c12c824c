import { z } from 'zod';

/** A note is a part of MEMORY.md or memory/*.md. */
export const PassageKind = z.enum(['fact', 'note', 'document', 'conversation']);
export type PassageKind = z.infer<typeof PassageKind>;

export const Metadata = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
export type Metadata = z.infer<typeof Metadata>;

export const MAX_FACT_CHARS = 2000;

export const SOUL_FILES = ['SOUL.md', 'USER.md', 'AGENTS.md', 'TOOLS.md'] as const;
export type SoulFileName = (typeof SOUL_FILES)[number];

/** What joins an input in the transcript: recalled memory, and the skill that it asks for. */
export interface Supplement {
  text: string;
  passageIds: string[];
}
