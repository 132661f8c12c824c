// MEMORY.md and memory/*.md in the home folder are the owner's. Their passages follow the files.
import { hash } from 'node:crypto';
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { readText } from '../../config/text-file.ts';
import { messageOf } from '../../contracts/problem.ts';
import type { Db } from '../../store/database.ts';
import { isOutage } from '../../store/outage.ts';
import { stampOf } from '../text-files.ts';
import { addPassages, inPieces, passagesIn, removeAll } from './passages.ts';
import type { Scope } from './scope.ts';

const PATTERNS = ['{MEMORY,memory,Memory}.md', 'memory/**/*.{md,MD}'];
const MAX_BYTES = 2_000_000;

export function followNotes(db: Db, home: string, owner: Scope) {
  let seen: string | undefined;
  let faults: string[] = [];

  async function index(source: string, indexedVersion: string | undefined): Promise<void> {
    const text = readText(join(home, source), MAX_BYTES);
    const version = hash('sha256', text).slice(0, 12);
    if (version === indexedVersion) return;
    const drafts = inPieces({ kind: 'note', source, text, metadata: { version } });
    await db.transaction().execute(async (tx) => {
      await removeAll(tx, owner, { kinds: ['note'], source });
      await addPassages(tx, owner, drafts);
    });
  }

  return {
    /** The files that could not be read, each with why. */
    faults: () => faults,

    async catchUp(): Promise<void> {
      const sources = globSync(PATTERNS, { cwd: home }).filter((source) => stampOf(join(home, source)));
      const stamps = sources.map((source) => `${source} ${stampOf(join(home, source))}`).join();
      if (stamps === seen) return;

      const indexed = await passagesIn(db, owner, { kinds: ['note'] })
        .select(['source', sql<string>`metadata->>'version'`.as('version')])
        .distinct()
        .execute();
      const unread: string[] = [];
      for (const source of sources) {
        await index(source, indexed.find((note) => note.source === source)?.version).catch((error: unknown) => {
          if (isOutage(error)) throw error;
          unread.push(`${source} is not searched. ${messageOf(error)}`);
        });
      }
      for (const { source } of indexed.filter((note) => !sources.includes(note.source))) {
        await db.transaction().execute((tx) => removeAll(tx, owner, { kinds: ['note'], source }));
      }
      faults = unread;
      seen = stamps;
    },
  };
}
