import type { ColumnType, Generated, GeneratedAlways } from 'kysely';
import type { Metadata, PassageKind } from '../contracts/knowledge.ts';
import type { Lesson } from '../contracts/workflows.ts';

export interface KnowledgeTables {
  passages: {
    /** Names one wording. An edit keeps the id and gets a new number, so no vector can be that of an older text. */
    number: GeneratedAlways<number>;
    id: string;
    /** It belongs to one of these two, and `scope` is that one. */
    personId: string | null;
    chatId: string | null;
    scope: GeneratedAlways<string>;
    kind: PassageKind;
    source: string;
    /** Set for what was said in a conversation, which goes when that is deleted. */
    conversationId: string | null;
    text: string;
    metadata: ColumnType<Metadata, string, never>;
    words: string;
    consolidated: Generated<boolean>;
    createdAt: Generated<Date>;
  };
  unembedded: { number: number };
  /** One row, while the table `vectors` exists. */
  vectorSpace: { embedder: string; dimensions: number };
  vectors: { number: number; embedding: string };
  /** The last event of a conversation that a reader is done with. */
  readings: { conversationId: string; reader: 'index' | Lesson; through: number };
}
