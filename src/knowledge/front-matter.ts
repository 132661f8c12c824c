import { z } from 'zod';
import { Problem } from '../contracts/problem.ts';

export interface Document {
  /** By lower-case key. Scalars stay as they were typed. */
  fields: Record<string, unknown>;
  body: string;
}

/** Descriptions are prose, and people leave their colons unquoted. Other agents' loaders let them. */
function quoteProse(yaml: string): string {
  // A hint such as `[path] [depth]` is no YAML either, and we have no use for it.
  return yaml
    .replace(/^argument-hint:[ \t]*\[.*$/gm, '')
    .replace(
      /^([\w-]+):[ \t]+([^\s"'[{|>].*?(?:: | #).*?)\s*$/gm,
      (_, key, value) => `${key}: ${JSON.stringify(value)}`,
    );
}

/** Splits a Markdown file into its YAML front matter, if it has any, and the rest. */
export async function readFrontMatter(markdown: string): Promise<Document> {
  const text = markdown.trim();
  if (!text.startsWith('---')) return { fields: {}, body: text };

  const [, header, body = ''] = /^---[ \t]*\n(.*?)^---[ \t]*$(.*)/ms.exec(text) ?? [];
  if (header === undefined) throw new Problem('Its front matter has no closing --- line.');

  const { parseDocument } = await import('yaml');
  const parsed = parseDocument(quoteProse(header.replaceAll('\u00A0', ' ')), { schema: 'failsafe' });
  const [fault] = parsed.errors;
  if (fault) throw new Problem(`Line ${(fault.linePos?.[0].line ?? 0) + 1} is not valid YAML.`);

  const fields: unknown = parsed.toJS() ?? {};
  if (typeof fields !== 'object' || Array.isArray(fields))
    throw new Problem('Write its front matter as "name: value" lines.');
  const entries = Object.entries({ ...fields }).map(([key, value]) => [key.toLowerCase(), value]);
  return { fields: Object.fromEntries(entries), body: body.trim() };
}

/** As a YAML list or on one line. Undefined if it names none. */
export const ToolList = z
  .union([z.array(z.string()), z.string().transform((list) => list.split(/[\s,]+/))])
  .default([])
  .transform((list) => list.map((tool) => tool.trim()).filter(Boolean))
  .transform((list) => (list.length > 0 ? list : undefined));

export const ModelName = z
  .string()
  .trim()
  .optional()
  .transform((model) => (model !== 'inherit' && model) || undefined);

export function parseFields<Schema extends z.ZodType>(schema: Schema, { fields }: Document): z.output<Schema> {
  const parsed = schema.safeParse(fields);
  if (!parsed.success) throw new Problem(z.prettifyError(parsed.error));
  return parsed.data;
}
