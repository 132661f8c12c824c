// A request in OpenAI's protocol, as Holdfast reads it. What only tunes a model, such as `temperature`, is not read.

import { z } from 'zod';
import { Problem } from '../../contracts/problem.ts';
import { MAX_INSTRUCTION_CHARS } from '../../contracts/tasks.ts';
import { fit } from '../../contracts/unfit.ts';
import type { EarlierTurn } from '../../tasks/index.ts';

const MAX_MESSAGES = 2000;
export const MAX_FILES = 20;

const DATA_URL = /^data:(?<mediaType>[\w.+-]+\/[\w.+-]+)?[^,]{0,200};base64,/;

const Part = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    z.object({
      type: z.literal('image_url'),
      image_url: z.union([z.object({ url: z.string() }).transform(({ url }) => url), z.string()]),
    }),
    z.object({
      type: z.literal('input_audio'),
      input_audio: z.object({ data: z.string(), format: z.string().regex(/^\w{1,10}$/) }),
    }),
    z.object({
      type: z.literal('file'),
      file: z.object({
        filename: z.string().max(255).nullish(),
        file_data: z.string('Send the file itself. Holdfast has no files by id.'),
      }),
    }),
  ],
  'Use one of: text, image_url, input_audio, file.',
);

const Message = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: z.preprocess((text) => (typeof text === 'string' ? [{ type: 'text', text }] : (text ?? [])), z.array(Part)),
});

const Body = z.object({
  model: z.string(),
  messages: z.array(Message).min(1).max(MAX_MESSAGES),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, 'A task has one answer. Leave this out.').nullish(),
  user: z.string().nullish(),
  tools: z.array(z.unknown()).nullish(),
  tool_choice: z.enum(['auto', 'none'], "Holdfast runs its own tools, and cannot call the app's.").nullish(),
  response_format: z
    .object({
      type: z.enum(['text', 'json_object', 'json_schema']),
      json_schema: z.object({ schema: z.unknown().optional() }).nullish(),
    })
    .nullish(),
});

export interface InlineFile {
  name: string;
  base64: string;
  mediaType?: string;
  isVoice?: boolean;
}

export interface Said {
  text: string;
  files: InlineFile[];
}

/** A user's message with all that followed it. A history may begin with an answer, and a message may have got none. */
export interface Round {
  question?: Said;
  answer?: string;
}

export interface Ask {
  model: string;
  /** The program's own name for its user, if it has several. */
  user: string;
  instructions: string;
  history: Round[];
  message: Said;
  wantsJson: boolean;
  isStreamed: boolean;
  wantsUsage: boolean;
}

function fileFrom(data: string, name: (extension: string) => string): InlineFile {
  const header = DATA_URL.exec(data);
  const mediaType = header?.groups?.mediaType;
  const base64 = data.slice(header?.[0].length);
  if (!base64 || /[^\w+/=\s-]/.test(base64))
    throw new Problem('An attached file is empty, or not in base64.', { field: 'messages' });
  return { name: name(mediaType?.match(/\/(\w+)/)?.[1] ?? 'bin'), base64, mediaType };
}

function readPart(part: z.output<typeof Part>): string | InlineFile {
  switch (part.type) {
    case 'text':
      return part.text;
    case 'refusal':
      return part.refusal;
    case 'image_url':
      // An address is for the agent's own tools, which are under the chat's rules.
      if (!part.image_url.startsWith('data:')) return `The image at ${part.image_url}`;
      return fileFrom(part.image_url, (extension) => `image.${extension}`);
    case 'input_audio':
      return { ...fileFrom(part.input_audio.data, () => `voice-message.${part.input_audio.format}`), isVoice: true };
    case 'file':
      return fileFrom(part.file.file_data, (extension) => part.file.filename || `file.${extension}`);
  }
}

function readMessage({ role, content }: z.output<typeof Message>) {
  const parts = content.map(readPart);
  const text = parts.filter((part) => typeof part === 'string').join('\n');
  return { role, text: text.trim(), files: parts.filter((part) => typeof part !== 'string') };
}

type Read = ReturnType<typeof readMessage>;

/** Some apps put the progress that they were shown in front of the answer. */
const THOUGHTS = /^(?:<think>.*?<\/think>\s*|<details type="reasoning".*?<\/details>\s*)+/s;

function inRounds(messages: Read[]): Round[] {
  const rounds: Round[] = [];
  for (const { role, text, files } of messages) {
    if (role === 'user') {
      rounds.push({ question: { text, files } });
      continue;
    }
    const said = role === 'assistant' ? text.replace(THOUGHTS, '') : `[A tool of the app gave: ${text}]`;
    if (!said) continue;
    const round = rounds.pop();
    rounds.push({ ...round, answer: round?.answer ? `${round.answer}\n\n${said}` : said });
  }
  return rounds;
}

export function turnsOf(rounds: Round[]): EarlierTurn[] {
  return rounds.flatMap(({ question, answer }): EarlierTurn[] => {
    // Some providers refuse a history that the user does not begin.
    const { text, files } = question ?? { text: '(Nothing is known of what came before.)', files: [] };
    const asked = { role: 'user', text: [text, ...files.map(({ name }) => `[Attached: ${name}]`)].join('\n') } as const;
    return answer ? [asked, { role: 'assistant', text: answer }] : [asked];
  });
}

function instructionsIn({ tools, response_format: format }: z.output<typeof Body>, system: Read[]): string {
  const schema = format?.json_schema?.schema;
  const instructions = [
    ...system.map(({ text }) => text),
    tools?.length && "The user's app has tools of its own, which you cannot call. Say so if a request needs one.",
    format && format.type !== 'text' && 'Your answer is read by a program. Write it as JSON and nothing else.',
    schema && `It must fit this JSON Schema: ${JSON.stringify(schema)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
  if (instructions.length <= MAX_INSTRUCTION_CHARS) return instructions;
  const limit = MAX_INSTRUCTION_CHARS.toLocaleString('en');
  throw new Problem(`System messages have up to ${limit} characters together.`, { field: 'messages' });
}

export function readRequest(sent: unknown): Ask {
  const body = fit(Body, sent);
  const { system = [], spoken = [] } = Object.groupBy(body.messages.map(readMessage), ({ role }) =>
    role === 'system' || role === 'developer' ? 'system' : 'spoken',
  );
  const history = inRounds(spoken);
  const { question: message, answer } = history.pop() ?? {};
  const refuse = (cause: string) => new Problem(cause, { field: 'messages' });
  if (!message || answer) throw refuse("The last message must be the user's.");
  if (!message.text && message.files.length === 0) throw refuse('The last message is empty.');
  if (message.files.length > MAX_FILES) throw refuse(`A message has up to ${MAX_FILES} files.`);

  return {
    model: body.model,
    user: body.user ?? '',
    instructions: instructionsIn(body, system),
    history,
    message,
    wantsJson: (body.response_format?.type ?? 'text') !== 'text',
    isStreamed: body.stream ?? false,
    wantsUsage: body.stream_options?.include_usage ?? false,
  };
}
