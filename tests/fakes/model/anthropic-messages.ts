import { hash } from 'node:crypto';
import { event, halves, TOOL_NAME, textOf, type Wire } from './wire.ts';

const ERROR_TYPES = {
  401: 'authentication_error',
  402: 'billing_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const named = (data) => event(data, data.type);
const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const ofType = (message, type: string) => blocksOf(message?.content).filter((block) => block.type === type);

function errorBody(status: number, { message, code, type }) {
  const usual = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error');
  return { type: 'error', error: { type: type ?? code ?? usual, message: message ?? `Scripted failure ${status}.` } };
}

/** A thinking block holds only for the model and the exact prefix that it was written after. Cache markers aside. */
function signature(body, earlier, thinking: string): string {
  const signed = [body.model, body.system, body.tools, earlier, thinking];
  return hash(
    'sha256',
    JSON.stringify(signed, (key, value) => (key === 'cache_control' ? undefined : value)),
    'base64',
  );
}

function blockFault(block, body, position: number) {
  if (block.type === 'text' && !block.text.trim()) return 'text content blocks must contain non-whitespace text';
  if (
    block.type === 'thinking' &&
    block.signature !== signature(body, body.messages.slice(0, position), block.thinking)
  ) {
    return 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
  }
  if (block.type === 'image' && !/^image\/(jpeg|png|gif|webp)$/.test(block.source.media_type))
    return 'Invalid media_type.';
  if (block.type !== 'tool_use') return undefined;
  if (!/^[\w-]+$/.test(block.id)) return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'";
  if (!TOOL_NAME.test(block.name)) return `Invalid tool name '${block.name}' in history.`;
  return block.input?.constructor === Object ? undefined : 'tool_use.input: Input should be a valid dictionary';
}

function messageFault(message, position: number, body) {
  const blocks = blocksOf(message.content);
  if (blocks.length === 0) return 'all messages must have non-empty content';
  if (blocks.at(-1).type === 'thinking') return 'The final block in an assistant message cannot be `thinking`.';
  const asked = ofType(body.messages[position - 1], 'tool_use').map((block) => block.id);
  const leading = blocks.slice(0, asked.length).map((block) => block.tool_use_id);
  if (!asked.every((id) => leading.includes(id)))
    return '`tool_use` ids were found without `tool_result` blocks immediately after';
  if (ofType(message, 'tool_result').length > asked.length)
    return 'unexpected `tool_use_id` found in `tool_result` blocks';
  return blocks.map((block) => blockFault(block, body, position)).find(Boolean);
}

function requestFault(body) {
  const { messages, tools = [], thinking } = body;
  if (!body.max_tokens) return 'max_tokens: Field required';
  if (messages[0]?.role !== 'user') return 'The first message must use the "user" role.';
  if (messages.at(-1).role !== 'user') return 'This model does not support assistant message prefill.';
  if (thinking?.type === 'enabled' && !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < body.max_tokens)) {
    return 'budget_tokens must be at least 1024 and less than max_tokens';
  }
  if (thinking && body.temperature !== undefined) return '`temperature` may not be set when thinking is enabled.';
  const blocks = [...blocksOf(body.system), ...messages.flatMap((message) => blocksOf(message.content))];
  if ([...tools, ...blocks].filter((block) => block.cache_control).length > 4)
    return 'At most 4 blocks may have cache_control.';
  const ids = blocks.filter((block) => block.type === 'tool_use').map((block) => block.id);
  if (new Set(ids).size < ids.length) return '`tool_use` ids must be unique';
  for (const { name, input_schema: schema } of tools) {
    if (!TOOL_NAME.test(name)) return `Invalid tool name '${name}'.`;
    if (schema.anyOf || schema.oneOf || schema.allOf) return 'input_schema does not support anyOf at the top level';
  }
  const systemFaults = blocksOf(body.system).map((block) => blockFault(block, body, 0));
  return [...systemFaults, ...messages.map((message, position) => messageFault(message, position, body))].find(Boolean);
}

export function anthropicMessages(): Wire {
  return {
    path: '/v1/messages',
    contentType: 'text/event-stream',
    settings: (origin, key) => ({
      ANTHROPIC_BASE_PROVIDERS__1__NAME: 'fake',
      ANTHROPIC_BASE_PROVIDERS__1__API_BASE: origin,
      ANTHROPIC_BASE_PROVIDERS__1__API_KEY: key,
      AGENT_MODEL_PROVIDER: 'anthropic-base:fake',
      AGENT_MODEL_ID: 'scripted',
    }),
    keyOf: (headers) => headers['x-api-key'],
    errorBody,
    overflow: (tokens, limit) => ({ message: `prompt is too long: ${tokens} tokens > ${limit} maximum` }),
    fault: ({ body, headers }) =>
      headers['anthropic-version'] ? requestFault(body) : 'anthropic-version: header is required',

    view: ({ system, tools = [], messages = [] }) => ({
      system: textOf(system),
      tools: tools.map((tool) => tool.name),
      messages: messages.flatMap((message) => {
        const results = ofType(message, 'tool_result').map((block) => ({ role: 'tool', text: textOf(block.content) }));
        const hasMore = blocksOf(message.content).length > results.length;
        return hasMore ? [...results, { role: message.role, text: textOf(message.content) }] : results;
      }),
    }),

    writer({ body }, play) {
      let index = -1;
      let open: { type: string; text: string } | undefined;
      const delta = (fields) => named({ type: 'content_block_delta', index, delta: fields });

      function closeBlock() {
        if (!open) return '';
        const { type, text } = open;
        open = undefined;
        const signed =
          type === 'thinking'
            ? delta({ type: 'signature_delta', signature: signature(body, body.messages, text) })
            : '';
        return signed + named({ type: 'content_block_stop', index });
      }

      function openBlock(content_block) {
        const closing = closeBlock();
        open = { type: content_block.type, text: '' };
        return closing + named({ type: 'content_block_start', index: ++index, content_block });
      }

      function add(type: 'text' | 'thinking', text: string) {
        const opening = open?.type === type ? '' : openBlock({ type, [type]: '' });
        open.text += text;
        return opening + delta({ type: `${type}_delta`, [type]: text });
      }

      return {
        start: ({ input, cached, wire }) => {
          const usage = wire ?? { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
          return named({ type: 'message_start', message: { role: 'assistant', content: [], usage } });
        },
        piece(piece) {
          if (typeof piece === 'string') return add('text', piece);
          if ('reasoning' in piece) return add('thinking', piece.reasoning);
          if ('ping' in piece) return named({ type: 'ping' });
          if ('delta' in piece) throw new Error('Raw deltas are for Chat Completions.');
          return named(errorBody(529, piece.error));
        },
        call({ id, name, arguments: text }) {
          const opening = openBlock({ type: 'tool_use', id, name, input: {} });
          const pieces = text === '{}' ? [''] : halves(text);
          return opening + pieces.map((partial_json) => delta({ type: 'input_json_delta', partial_json })).join('');
        },
        finish({ output }) {
          const stop_reason =
            play.finish === 'length' ? 'max_tokens' : (play.finish ?? (play.calls ? 'tool_use' : 'end_turn'));
          const usage = { input_tokens: null, cache_read_input_tokens: null, output_tokens: output };
          return (
            closeBlock() +
            named({ type: 'message_delta', delta: { stop_reason }, usage }) +
            named({ type: 'message_stop' })
          );
        },
      };
    },
  };
}
