import { Problem } from '../contracts/problem.ts';

export interface Document {
  /** By lower-case key. Scalars stay as they were typed. */
  fields: Record<string, unknown>;
  body: string;
}

/** Descriptions are prose, and people leave their colons unquoted. Other agents' loaders let them. */
function quoteProse(yaml: string): string {
  return yaml.replace(
    /^([\w-]+):[ \t]+([^\s"'[{|>].*?(?:: | #).*?)\s*$/gm,
    (_, key, value) => `${key}: ${JSON.stringify(value)}`,
  );
}

/** Splits a Markdown file into its YAML front matter, if it has any, and the rest. */
export async function readFrontMatter(bytes: Uint8Array): Promise<Document> {
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n').trim();
  if (text.includes('\0')) throw new Problem('It is not UTF-8 text. Save it as that.');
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
