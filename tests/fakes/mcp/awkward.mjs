// A stdio MCP server with the habits that real ones have: odd names and schemas, pages, stray output, crashes.
import { createInterface } from 'node:readline';

const object = (properties, required) => ({ type: 'object', properties, required });
const tool = (name, inputSchema = { type: 'object' }) => ({ name, inputSchema, annotations: { readOnlyHint: true } });
const id = { type: 'string' };
const tools = [
  tool('a.b'),
  tool('a_b'),
  tool('x'.repeat(100)),
  tool('either', { type: 'object', anyOf: [object({ id, url: id }, ['id', 'url']), object({ id }, ['id'])] }),
  tool('circular', { type: 'object', $ref: '#' }),
  tool('grow'),
  tool('env'),
  { name: 'crash', inputSchema: { type: 'object' } },
];
const PAGE = 3;
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'awkward', version: '1' },
  }),
  'tools/list'({ cursor = '0' } = {}) {
    const end = Number(cursor) + PAGE;
    return { tools: tools.slice(Number(cursor), end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  'tools/call'({ name }) {
    if (name === 'crash') {
      console.error('Out of cheese');
      process.exit(1);
    }
    if (name === 'grow') {
      tools.push(tool('grown'));
      send({ method: 'notifications/tools/list_changed' });
    }
    return { content: [{ type: 'text', text: name === 'env' ? JSON.stringify(process.env) : `ran ${name}` }] };
  },
};

console.log('Listening on stdio');
// It does not end with its input.
setInterval(() => {}, 1000);
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  send(methods[method] ? { id, result: methods[method](params) } : { id, error: { code: -32601, message: 'Unknown' } });
}
