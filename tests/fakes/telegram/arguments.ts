import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A call's arguments, from JSON or from a form. An uploaded file is `{ name, bytes }` under the field that names it. */
export async function readArguments(request: IncomingMessage) {
  const body = await buffer(request);
  const boundary = request.headers['content-type']?.split('boundary=')[1];
  if (!boundary) return body.length > 0 ? JSON.parse(body.toString()) : {};

  const fields = new Map(formParts(body, `--${boundary}`));
  const args = {};
  for (const [name, value] of fields) {
    if (typeof value !== 'string') continue;
    if (value.startsWith('attach://')) args[name] = fields.get(value.slice('attach://'.length));
    else args[name] = ['chat_id', 'reply_markup'].includes(name) ? JSON.parse(value) : value;
  }
  return args;
}

// Telegram takes file names without quotes, as grammY writes them. The platform's form parser does not.
function* formParts(body: Buffer, delimiter: string) {
  let start = body.indexOf(delimiter) + delimiter.length;
  for (let end = body.indexOf(`\r\n${delimiter}`, start); end >= 0; end = body.indexOf(`\r\n${delimiter}`, start)) {
    const headersEnd = body.indexOf('\r\n\r\n', start);
    const headers = body.toString('utf8', start, headersEnd);
    const parameter = (key: string) =>
      new RegExp(`;\\s*${key}=(?:"([^"]*)"|([^;\r]*))`).exec(headers)?.slice(1).join('');
    const bytes = body.subarray(headersEnd + 4, end);
    const name = parameter('filename');
    yield [parameter('name'), name === undefined ? bytes.toString() : { name, bytes }] as const;
    start = end + 2 + delimiter.length;
  }
}
