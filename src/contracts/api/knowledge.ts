import { z } from 'zod';
import { MAX_FACT_CHARS, Metadata, PassageKind, SOUL_FILES } from '../knowledge.ts';
import { ShelfLosses } from '../losses.ts';
import { Lacks, SkillOffer, SkillOrigin } from '../skills.ts';
import { Basis, ById, Done, type EndpointTable, Line, Moment, Paging, pageOf } from './endpoint.ts';

export const Passage = z.object({
  id: z.uuid(),
  kind: PassageKind,
  /** A file's path, a conversation's title, or how a fact came to be known. */
  source: z.string(),
  text: z.string(),
  metadata: Metadata,
  createdAt: Moment,
});
export type Passage = z.infer<typeof Passage>;

/** Left out, the memory is the caller's own. Nobody can reach another person's. */
const InMemory = z.object({ chatId: z.uuid().optional().describe('A group chat, for its shared memory.') });
const Source = Line(500).min(1);
const Tags = Metadata.refine((tags) => JSON.stringify(tags).length <= 4000, 'Keep metadata under 4,000 characters.');

const NewPassage = z
  .object({
    text: z.string().refine((text) => text.trim(), 'Give some text.'),
    kind: z.enum(['document', 'fact']).default('document'),
    source: Source.optional(),
    metadata: Tags.optional(),
  })
  .refine(({ kind, text }) => kind !== 'fact' || text.length <= MAX_FACT_CHARS, 'A fact has up to 2,000 characters.');

const Name = z.object({ name: Line(100).min(1) });
const Text = z.object({ text: z.string() });
const Edit = Text.extend({ basis: Basis });

const ShelfEntry = z.object({
  name: z.string(),
  description: z.string(),
  model: z.string().nullable(),
  /** Why it is skipped. */
  fault: z.string().nullable(),
  shadow: z.string().optional().describe('Why `/name` does not start this skill.'),
  lacks: Lacks.optional(),
  origin: SkillOrigin.optional(),
});

const Backup = z.coerce.number<number>().int().min(1);
export const VersionedText = Text.extend({
  backups: z.array(Moment).describe('When each earlier text was replaced. Backup 1, the latest, is first.'),
});
export type VersionedText = z.infer<typeof VersionedText>;

const InFolder = z.object({ file: Line(300).min(1).optional().describe('Another file of its folder. For admins.') });
const Reading = {
  params: Name,
  query: InFolder.extend({ backup: Backup.optional().describe('An earlier text. For admins.') }),
  response: VersionedText.extend({ files: z.array(z.string()) }),
};
const Writing = { access: 'admin', params: Name, query: InFolder, body: Edit, response: Done } as const;
const Removal = { access: 'admin', params: Name, response: ShelfLosses } as const;

const OfOffer = z.object({ id: Line(100) });
const SkillNames = z.array(Line(200)).max(500).default([]).describe('Only these skills. If empty, all.');

const OfSoul = {
  params: z.object({ name: z.enum(SOUL_FILES) }),
  query: z.object({ persona: Line(100).min(1).optional().describe("For that profile's own SOUL.md.") }),
};

export const knowledgeEndpoints = {
  'GET /memory': {
    summary: 'Describe a memory and its indexes',
    query: InMemory,
    response: z.object({
      counts: z.record(PassageKind, z.number()),
      embedder: z.string().nullable(),
      /** Passages that cannot be found by meaning yet. */
      waiting: z.number(),
      faults: z.array(z.string()),
      /** The other memories that the caller can open. */
      groups: z.array(z.object({ chatId: z.uuid(), title: z.string() })),
    }),
  },
  'POST /memory/refresh': {
    summary: 'Start the indexing and learning that is due now; with `anew`, embed everything again',
    access: 'admin',
    body: z.object({ anew: z.boolean().default(false) }),
    response: Done,
  },
  'GET /passages': {
    summary: 'List what is in a memory',
    query: Paging.extend({ ...InMemory.shape, kind: PassageKind.optional(), source: Source.optional() }),
    response: pageOf(Passage),
  },
  'POST /passages': {
    summary: 'Add facts or documents. A long document is cut into several passages',
    body: InMemory.extend({
      passages: z.array(NewPassage).min(1).max(1000),
      replace: z.boolean().default(false).describe('First remove the documents that have these sources.'),
    }),
    response: z.object({ ids: z.array(z.uuid()) }),
    status: 201,
  },
  'POST /passages/search': {
    summary: 'Search a memory by words and by meaning, the best first',
    body: InMemory.extend({
      query: z.string().max(4000),
      limit: z.int().min(1).max(100).default(10),
      kinds: z.array(PassageKind).min(1).max(4).optional(),
      source: Source.optional(),
      metadata: Tags.optional().describe('Each of these must be equal.'),
      minSimilarity: z.number().min(-1).max(1).optional(),
    }),
    response: z.array(Passage.extend({ score: z.number(), similarity: z.number().optional() })),
  },
  'PATCH /passages/:id': {
    summary: 'Reword a passage',
    params: ById,
    query: InMemory,
    body: z.object({ text: z.string().trim().min(1).max(MAX_FACT_CHARS), basis: Basis }),
    response: Passage,
  },
  'DELETE /passages/:id': {
    summary: 'Forget a passage, and return it',
    params: ById,
    query: InMemory,
    response: Passage,
  },
  'DELETE /passages': {
    summary: 'Forget a whole document',
    query: InMemory.extend({ source: Source }),
    response: z.object({ removed: z.number() }),
  },

  'GET /skills': { summary: "List the home folder's skills", response: z.array(ShelfEntry) },
  'GET /skills/:name': { summary: "Read a skill's SKILL.md", ...Reading },
  'POST /skills/:name': {
    summary: "Write a skill's SKILL.md",
    ...Writing,
  },
  'GET /skills/:name/losses': { summary: 'Say what deleting a skill would take with it', ...Removal },
  'DELETE /skills/:name': { summary: "Move a skill to the home's trash, and say what went", ...Removal },

  'POST /skill-offers': {
    summary: 'Fetch the skills at a git address, or with none the installed ones anew, and say what they hold',
    access: 'admin',
    body: z.object({ source: Line(1000).optional(), names: SkillNames }),
    response: SkillOffer,
  },
  'GET /skill-offers/:id/:name': {
    summary: "Read an offered skill's SKILL.md",
    access: 'admin',
    params: OfOffer.extend(Name.shape),
    query: InFolder,
    response: Text,
  },
  'POST /skill-offers/:id': {
    summary: 'Install the offered skills, within an hour of the offer',
    access: 'admin',
    params: OfOffer,
    body: z.object({ names: SkillNames }),
    response: z.object({ installed: z.array(z.string()) }),
  },
  'DELETE /skill-offers/:id': { summary: 'Decline an offer', access: 'admin', params: OfOffer, response: Done },

  'GET /agents': { summary: "List the home folder's named agents", response: z.array(ShelfEntry) },
  'GET /agents/:name': { summary: "Read an agent's AGENT.md", ...Reading },
  'POST /agents/:name': {
    summary: "Write an agent's AGENT.md",
    ...Writing,
  },
  'GET /agents/:name/losses': { summary: 'Say what deleting an agent would take with it', ...Removal },
  'DELETE /agents/:name': { summary: "Move an agent to the home's trash, and say what went", ...Removal },

  'GET /soul': {
    summary: 'List the profiles that can have a SOUL.md of their own',
    response: z.object({ personas: z.array(z.string()) }),
  },
  'GET /soul/:name': {
    summary: "Read a soul file, or a backup of it. USER.md is the caller's own",
    params: OfSoul.params,
    query: OfSoul.query.extend({ backup: Backup.optional() }),
    response: VersionedText,
  },
  'POST /soul/:name': {
    summary: 'Replace a soul file, keeping a backup. All but USER.md need an admin',
    ...OfSoul,
    body: Edit,
    response: VersionedText,
  },
  'POST /soul/:name/revert': {
    summary: 'Bring back a backup of a soul file',
    ...OfSoul,
    body: z.object({ backup: Backup.default(1) }),
    response: VersionedText,
  },
} satisfies EndpointTable;
