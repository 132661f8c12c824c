import { bearer, isJsonObject, type Wire } from './wire.ts';

const line = (data: object) => `${JSON.stringify(data)}\n`;

function historyFault(messages) {
  let open = [];
  for (const { role, tool_name, tool_calls = [] } of [...messages, { role: 'end' }]) {
    if (role === 'tool') {
      if (open.shift() !== tool_name) return `the result of ${tool_name} answers no call`;
      continue;
    }
    if (open.length > 0) return `the calls of ${open} have no results`;
    if (tool_calls.some((call) => call.function.arguments?.constructor !== Object)) {
      return 'json: cannot unmarshal into Go struct field ChatRequest.messages.tool_calls.function.arguments';
    }
    open = tool_calls.map((call) => call.function.name);
  }
  return undefined;
}

/** Where Ollama would go on with a silently damaged prompt, this refuses. */
export function ollama(): Wire {
  return {
    path: '/api/chat',
    contentType: 'application/x-ndjson',
    settings: (origin, key) => ({
      OLLAMA_API_BASE: origin,
      OLLAMA_API_KEY: key,
      AGENT_MODEL_PROVIDER: 'ollama',
      AGENT_MODEL_ID: 'scripted',
    }),
    keyOf: bearer,
    errorBody: (status, { message, code }) => ({ error: message ?? code ?? `Scripted failure ${status}.` }),
    overflow: () => ({ message: 'the input length exceeds the context length' }),

    view: ({ messages = [], tools = [] }) => ({
      system: messages.find(({ role }) => role === 'system')?.content ?? '',
      tools: tools.map((tool) => tool.function.name),
      messages: messages.filter(({ role }) => role !== 'system').map(({ role, content }) => ({ role, text: content })),
    }),

    fault({ body }) {
      if (!body.options?.num_ctx || body.truncate !== false || body.shift !== false)
        return 'a long prompt would be cut';
      if (body.messages.some(({ content }) => typeof content !== 'string')) return 'json: content must be a string';
      if (body.messages.some(({ images }) => images?.some((image) => image.includes(','))))
        return 'illegal base64 data';
      return historyFault(body.messages);
    },

    writer({ body }, play) {
      const message = (fields, more = {}) =>
        line({ model: body.model, message: { role: 'assistant', content: '', ...fields }, done: false, ...more });
      return {
        start: () => '',
        piece(piece) {
          if (typeof piece === 'string') return message({ content: piece });
          if ('reasoning' in piece) return message({ thinking: piece.reasoning });
          if ('ping' in piece) return message({});
          if ('delta' in piece) throw new Error('Raw deltas are for Chat Completions.');
          return line({ error: piece.error.message ?? 'an error was encountered while running the model' });
        },
        call({ id, name, arguments: text }) {
          return message({
            tool_calls: [{ id, function: { name, arguments: isJsonObject(text) ? JSON.parse(text) : text } }],
          });
        },
        finish: ({ input, output }) =>
          message({}, { done: true, done_reason: play.finish ?? 'stop', prompt_eval_count: input, eval_count: output }),
      };
    },
  };
}
