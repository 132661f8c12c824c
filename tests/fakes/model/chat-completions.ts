import { isDeepStrictEqual } from 'node:util';
import {
  bearer,
  event,
  halves,
  isJsonObject,
  openAiError,
  openAiSettings,
  strictFault,
  TOOL_NAME,
  textOf,
  type Wire,
} from './wire.ts';

const OPAQUE = ['reasoning_content', 'reasoning_details', 'extra_content'];

/** The rules of OpenAI, with the demands for opaque fields that DeepSeek, OpenRouter and Gemini make. */
export function chatCompletions(): Wire {
  /** By call id: the fields that went out with that call and its message. Empty for an id issued twice. */
  const issued = new Map<string, { model: string; message: object; call: object }>();

  function callFault(call, message, model: string) {
    if (!issued.has(call.id) && !/^[\w-]{1,40}$/.test(call.id ?? '')) return `Invalid tool call id '${call.id}'.`;
    if (!TOOL_NAME.test(call.function.name)) return `Invalid function name '${call.function.name}' in history.`;
    if (!isJsonObject(call.function.arguments)) return `The arguments of '${call.id}' are not a JSON object.`;
    const sent = issued.get(call.id);
    if (!sent) return undefined;
    if (sent.model !== model) {
      const foreign = OPAQUE.find((key) => sent.message[key] && isDeepStrictEqual(sent.message[key], message[key]));
      return foreign && `The \`${foreign}\` was written by another model.`;
    }
    const lost = (fields, given) => Object.keys(fields).find((key) => !isDeepStrictEqual(fields[key], given[key]));
    const missing = lost(sent.message, message) ?? lost(sent.call, call);
    return missing && `The \`${missing}\` in the thinking mode must be passed back to the API.`;
  }

  function historyFault({ messages, model }) {
    const seen = new Set();
    let open = new Set();
    for (const message of [...messages, { role: 'end' }]) {
      if (message.role === 'tool') {
        if (!open.delete(message.tool_call_id)) return `No call has the 'tool_call_id' ${message.tool_call_id}.`;
        continue;
      }
      if (open.size > 0) return "'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.";
      if (message.tool_calls?.length === 0) return "Invalid 'tool_calls': empty array.";
      if (message.role !== 'end' && !message.content?.length && !message.tool_calls)
        return `Empty ${message.role} message.`;
      for (const call of message.tool_calls ?? []) {
        const fault = seen.has(call.id) ? `Duplicate 'tool_call_id' ${call.id}.` : callFault(call, message, model);
        if (fault) return fault;
        seen.add(call.id);
      }
      open = new Set(message.tool_calls?.map((call) => call.id));
    }
    return undefined;
  }

  function toolsFault(tools) {
    if (tools?.length === 0) return "Invalid 'tools': empty array.";
    const names = new Set();
    for (const { function: tool } of tools ?? []) {
      if (!TOOL_NAME.test(tool.name) || names.has(tool.name)) return `Invalid or repeated tool name '${tool.name}'.`;
      if (tool.parameters?.type !== 'object') return `The schema of '${tool.name}' must be of type "object".`;
      const fault = tool.strict && strictFault(tool.parameters);
      if (fault) return `Invalid schema for function '${tool.name}': ${fault}.`;
      names.add(tool.name);
    }
    return undefined;
  }

  return {
    path: '/v1/chat/completions',
    contentType: 'text/event-stream',
    settings: openAiSettings,
    keyOf: bearer,
    errorBody: openAiError,
    overflow: (tokens, limit) => ({
      code: 'context_length_exceeded',
      message: `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
    }),

    view: ({ messages = [], tools = [] }) => ({
      system: textOf(messages.find(({ role }) => role === 'system')?.content),
      tools: tools.map((tool) => tool.function.name),
      messages: messages
        .filter(({ role }) => role !== 'system')
        .map(({ role, content }) => ({ role, text: textOf(content) })),
    }),

    fault({ body, messages }) {
      if (messages.length === 0) return "Invalid 'messages': there is nothing to answer.";
      if (body.messages.slice(1).some(({ role }) => role === 'system')) return 'The system message must come first.';
      return toolsFault(body.tools) ?? historyFault(body);
    },

    writer({ body }, play) {
      const chunk = (fields) =>
        event({ id: 'chatcmpl-1', object: 'chat.completion.chunk', model: body.model, ...fields });
      const delta = (fields, finish = null) => chunk({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
      const message: Record<string, unknown> = { ...play.fields };
      const remember = (id, call = {}) =>
        issued.set(
          id,
          issued.has(id) ? { model: body.model, message: {}, call: {} } : { model: body.model, message, call },
        );

      return {
        start: () => delta({ role: 'assistant', content: '', ...play.fields }),
        piece(piece) {
          if (typeof piece === 'string') return delta({ content: piece });
          if ('ping' in piece) return ': PROCESSING\n\n';
          if ('error' in piece) return event(openAiError(500, piece.error));
          if ('reasoning' in piece) {
            message.reasoning_content = `${message.reasoning_content ?? ''}${piece.reasoning}`;
            return delta({ reasoning_content: piece.reasoning });
          }
          for (const { id } of piece.delta.tool_calls ?? []) if (id) remember(id);
          return delta(piece.delta);
        },
        call({ id, name, arguments: text, fields }, index) {
          remember(id, fields);
          const opening = { index, id, type: 'function', function: { name, arguments: '' }, ...fields };
          const rest = halves(text).map((half) => ({ index, function: { arguments: half } }));
          return [opening, ...rest].map((call) => delta({ tool_calls: [call] })).join('');
        },
        finish({ input, cached, output, wire }) {
          const usage = wire ?? {
            prompt_tokens: input,
            completion_tokens: output,
            prompt_tokens_details: { cached_tokens: cached },
          };
          const last = delta({}, play.finish ?? (play.calls ? 'tool_calls' : 'stop'));
          return `${last}${body.stream_options?.include_usage ? chunk({ choices: [], usage }) : ''}data: [DONE]\n\n`;
        },
      };
    },
  };
}
