import { withCost } from './cost.ts';
import { classify } from './faults.ts';
import { findMarkup, withholdMarkup } from './markup.ts';
import { mending } from './mends.ts';
import { ModelError, type ModelRequest, type Reply, type ReplyOptions } from './model.ts';
import type { Provider } from './providers.ts';
import { assureChars, assureWithinLimits } from './reply-limits.ts';
import type { Route } from './routes.ts';
import { adaptiveThrottle, type Throttle } from './throttle.ts';
import type { Transport } from './transport.ts';
import { watched } from './watchdog.ts';

export type Ask = (route: Route, request: ModelRequest, options: ReplyOptions) => Promise<Reply>;

/** One attempt at a reply, with all that is the same for every protocol. */
export function openReplies(transport: Transport): Ask {
  const throttles = new Map<string, Throttle>();
  const send = mending(async (attempt) => (await transport.protocol(attempt.route.protocol)).reply(attempt));

  function throttleOf({ name, label, maxConcurrent }: Provider): Throttle {
    if (maxConcurrent === undefined) return (_signal, run) => run();
    const key = `${name} ${maxConcurrent}`;
    const throttle = throttles.get(key) ?? adaptiveThrottle(label, maxConcurrent);
    throttles.set(key, throttle);
    return throttle;
  }

  const attempt: Ask = async (route, request, { signal: outer, onDelta: show }) => {
    let chars = 0;
    const onDelta: typeof show = (kind, text) => {
      chars += text.length;
      assureChars(chars);
      show(kind, text);
    };
    try {
      const reply = await transport.withAccess(route.provider, (access) =>
        watched(route, outer, (signal, onLife) => send({ route, access, request, signal, onLife, onDelta })),
      );
      assureWithinLimits(reply);
      return reply;
    } catch (fault) {
      outer.throwIfAborted();
      throw classify(fault, route);
    }
  };

  return async (route, request, { signal, onDelta }) => {
    const mayCall = request.tools.length > 0;
    const shown = withholdMarkup((text) => onDelta('text', text));
    const onPiece: typeof onDelta = (kind, text) =>
      kind === 'text' && mayCall ? shown.add(text) : onDelta(kind, text);
    const reply = await throttleOf(route.provider)(signal, () => attempt(route, request, { signal, onDelta: onPiece }));

    // No prompt is empty, so a count of none is a server's placeholder.
    const usage = reply.usage?.inputTokens ? withCost(reply.usage, route.price) : undefined;
    const markupAt = mayCall ? findMarkup(reply.message.text) : undefined;
    if (markupAt === undefined) shown.flush();
    else if (reply.calls.length === 0) {
      const message = `${route.id} at ${route.provider.label} wrote a tool call as text instead of making it.`;
      throw new ModelError('Unavailable', message, { usage });
    }
    return {
      ...reply,
      usage,
      message: { ...reply.message, text: reply.message.text.slice(0, markupAt), route: route.name },
    };
  };
}
