// Get, set, delete and roll back, written once for every kind of record.

import { z } from 'zod';
import {
  amended,
  changeRecord,
  latestChange,
  listAudit,
  listProfiles,
  type RecordName,
  readRecord,
  rollBack,
} from '../../access/records/index.ts';
import { Problem } from '../../contracts/problem.ts';
import { Binding, Infra, ProfileName, RECORDS, type RecordKind } from '../../contracts/records.ts';
import type { Tool } from '../tool.ts';
import { type Desk, dry_run, type ManagerParts, managerTool, recordTool, topic } from './desk.ts';

type Args = Record<string, unknown>;

interface Kind {
  kind: RecordKind;
  /** Its tools' names begin with this. */
  prefix: string;
  /** What the tool that sets it is called after that. */
  verb: string;
  about: string;
  /** Changing it needs the user's approval. */
  asks?: boolean;
  /** The arguments that give its value, and how they make one. */
  fields: z.ZodRawShape;
  edit(fields: Args, before: unknown): unknown;
}

const KINDS: Kind[] = [
  {
    kind: 'profile',
    prefix: 'agent_profile',
    verb: 'upsert',
    about: 'a profile: the persona, model, tools and hooks that topics can be bound to',
    fields: { profile: RECORDS.profile.describe('The whole of it.') },
    edit: ({ profile }) => profile,
  },
  {
    kind: 'binding',
    prefix: 'topic_binding',
    verb: 'set',
    about: "a topic's binding: its profile, and when it answers",
    fields: Binding.shape,
    edit: (fields, before) => amended(Binding.parse(before ?? {}), Binding.parse(fields)),
  },
  {
    kind: 'context',
    prefix: 'topic_context',
    verb: 'upsert',
    about: "a topic's context: up to 40 lines on what it is about",
    fields: { context: RECORDS.context },
    edit: ({ context }) => context,
  },
  {
    kind: 'agents_md',
    prefix: 'topic_agents_md',
    verb: 'update',
    about: "a topic's AGENTS.md: up to 300 lines of standing instructions",
    fields: { agents_md: RECORDS.agents_md },
    edit: ({ agents_md }) => agents_md,
  },
  {
    kind: 'infra',
    prefix: 'topic_infra',
    verb: 'upsert',
    about: "a topic's infrastructure record: its SSH target",
    fields: Infra.shape,
    edit: (fields) => fields,
  },
  {
    kind: 'secrets',
    prefix: 'topic_secrets',
    verb: 'set',
    about: "the secrets that a topic's commands get, by name. Only an admin may change them",
    asks: true,
    fields: { names: RECORDS.secrets },
    edit: ({ names }) => names,
  },
];

async function describe(desk: Desk, name: RecordName): Promise<string> {
  const value = await readRecord(desk.context.tasks, name);
  if (value !== undefined) return typeof value === 'string' ? value : JSON.stringify(value);
  if (name.kind !== 'profile') return 'It is not set.';
  const profiles = await listProfiles(desk.context.tasks);
  return `There is no such profile. There are: ${profiles.map((profile) => profile.name).join(', ')}.`;
}

function toolsFor(parts: ManagerParts, { kind, prefix, verb, about, asks, fields, edit }: Kind): Tool[] {
  const Which: z.ZodObject<{ name?: z.ZodString; topic?: typeof topic }> =
    kind === 'profile' ? z.object({ name: ProfileName }) : z.object({ topic });
  const Changing = Which.extend({ dry_run });
  const nameIn = async ({ name, topic }: Args, desk: Desk): Promise<RecordName> => ({
    kind,
    key: kind === 'profile' ? String(name) : (await desk.chat(z.string().optional().parse(topic))).id,
  });

  function changing(
    action: string,
    description: string,
    input: z.ZodType<Args>,
    make: (args: Args, before: unknown) => unknown,
  ) {
    return managerTool(parts, {
      name: `${prefix}_${action}`,
      description,
      effect: 'idempotent',
      asks,
      input,
      async run(args, desk) {
        const name = await nameIn(args, desk);
        return desk.revise(args.dry_run === true, (chat, options) =>
          changeRecord(chat, desk.actor, name, (before) => make(args, before), options),
        );
      },
    });
  }

  return [
    managerTool(parts, {
      name: `${prefix}_get`,
      description: `Read ${about}.`,
      effect: 'read',
      input: Which,
      run: async (args, desk) => describe(desk, await nameIn(args, desk)),
    }),
    changing(verb, `Set ${about}.`, Changing.extend(fields), (args, before) =>
      edit(z.object(fields).parse(args), before),
    ),
    changing('delete', `Delete ${about}.`, Changing, () => null),
    managerTool(parts, {
      name: `${prefix}_rollback`,
      description: `Roll back the latest change to ${about}.`,
      effect: 'idempotent',
      asks,
      input: Changing,
      async run(args, desk) {
        const name = await nameIn(args, desk);
        return desk.revise(args.dry_run, async (chat, options) =>
          rollBack(chat, desk.actor, await latestChange(chat, name), options),
        );
      },
    }),
  ];
}

/** A call that names only an entry of the audit trail gives permission rules no kind of record to ask about. */
function assureNeedsNoApproval({ kind }: RecordName): void {
  const asking = KINDS.find((other) => other.kind === kind && other.asks);
  if (asking) throw new Problem(`That needs approval. Use ${asking.prefix}_rollback.`);
}

export function recordTools(parts: ManagerParts): Tool[] {
  return [
    ...KINDS.flatMap((kind) => toolsFor(parts, kind)),
    managerTool(parts, {
      name: 'audit_list',
      description:
        'Read the audit trail, newest first: who changed which record when, with its value before and after.',
      effect: 'read',
      input: z.object({
        topic: z.string().max(200).optional().describe('Default: all.'),
        profile: ProfileName.optional(),
        before_id: z
          .int()
          .min(1)
          .max(2 ** 31 - 1)
          .optional(),
        limit: z.int().min(1).max(100).default(20),
      }),
      async run({ topic, profile, before_id: before, limit }, desk) {
        const key = topic ? (await desk.chat(topic)).id : profile;
        const entries = await listAudit(desk.context.tasks, desk.actor, { key, before, limit });
        return (
          entries.map(({ person, ...entry }) => JSON.stringify({ ...entry, by: person.name })).join('\n') ||
          'It has no entries.'
        );
      },
    }),
    managerTool(parts, {
      name: 'audit_rollback',
      description: "Roll back one entry of the audit trail, also on a topic's name, state, tools or hooks.",
      effect: 'once',
      input: z.object({
        id: z
          .int()
          .min(1)
          .max(2 ** 31 - 1),
        dry_run,
      }),
      run: async ({ id, dry_run }, desk) =>
        desk.revise(dry_run, (chat, options) =>
          rollBack(chat, desk.actor, id, {
            ...options,
            vet(revision) {
              assureNeedsNoApproval(revision);
              options.vet?.(revision);
            },
          }),
        ),
    }),
  ];
}

/** For the chat that the task is in. In a direct chat they need no manager. */
export function agentsMdTools(parts: ManagerParts): Tool[] {
  const nameAt = ({ context }: Desk) => ({ kind: 'agents_md', key: context.call.chatId }) as const;
  return [
    recordTool(parts, {
      name: 'agents_md_get',
      description: "Read this chat's AGENTS.md.",
      effect: 'read',
      input: z.object({}),
      run: (_, desk) => describe(desk, nameAt(desk)),
    }),
    recordTool(parts, {
      name: 'agents_md_update',
      description:
        "Replace this chat's AGENTS.md: up to 300 lines of instructions that hold in all its conversations. Empty deletes it.",
      effect: 'idempotent',
      input: z.object({ agents_md: z.string(), dry_run }),
      run: async ({ agents_md, dry_run }, desk) =>
        desk.revise(dry_run, (chat, options) =>
          changeRecord(chat, desk.actor, nameAt(desk), () => agents_md.trim() || null, options),
        ),
    }),
  ];
}
