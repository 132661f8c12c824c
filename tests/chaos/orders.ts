/**
 * What users ask for in a chaos run, and the model that carries it out. The model keeps no count of its own: it reads
 * from each request how far an order has got. So a lost reply is given again, and a lost step shows in the ledger.
 */
import { callsAll, fails, type ModelRequest, type Play, says } from '../fakes/model/index.ts';

export type Call = [tool: string, args: Record<string, unknown>];

export interface Order {
  /** The words that ask for it, and the words that answer it. */
  request: string;
  answer: string;
  /** The calls of each step. */
  steps: Call[][];
  /** Answers that must have reached the model by the time that it gives this one. */
  needs?: string[];
  /** What the model calls for as long as it lacks one of those. */
  waitsBy?: Call;
  /** It comes from another order, by way of a sub-agent or a reminder. */
  isDelegated?: boolean;
  mayBeStopped?: boolean;
  /** While this is set, the provider refuses the request for the answer. */
  isRefused?: boolean;
}

const MARK = /\b(?:ORDER|STEP|DONE)-[\d-]+\d/g;

/** Not a status message, which may quote one. */
export const isAnswer = (text: string) => /^(DONE-|⏰|🔔)/.test(text);

/** One message can answer several orders. */
export const answers = (text: string, order: Order) => isAnswer(text) && text.includes(order.answer);

export function openOrders(violation: (text: string) => void) {
  /** Those that the model works on, in the order that they were placed. */
  const open = new Set<Order>();
  let placed = 0;

  const stepMark = (order: Order, index: number) => `${order.request.replace('ORDER', 'STEP')}-${index}`;
  const marksOf = (order: Order) => [order.request, order.answer, ...order.steps.map((_, at) => stepMark(order, at))];

  function reply({ tools, messages }: ModelRequest): Play {
    const marks = new Set(messages.flatMap(({ text }) => text.match(MARK) ?? []));
    if (tools.length === 0)
      return says(
        `Notes. ${[...open]
          .flatMap(marksOf)
          .filter((mark) => marks.has(mark))
          .join(' ')}`,
      );

    const asked = [...open].filter(({ request, answer }) => marks.has(request) && !marks.has(answer));
    // An order's model reads those that it delegates too, and leaves them alone.
    const own = asked.every(({ isDelegated }) => isDelegated)
      ? asked.slice(-1)
      : asked.filter(({ isDelegated }) => !isDelegated);

    for (const order of own) {
      const next = order.steps.findIndex((_, index) => !marks.has(stepMark(order, index)));
      if (next >= 0) return { ...callsAll(...order.steps[next]), pieces: [stepMark(order, next)] };
      if (order.isRefused) return fails(401);

      const missing = order.needs?.filter((answer) => !marks.has(answer)) ?? [];
      const wasInterrupted = messages.findLast(({ role }) => role === 'tool')?.text.includes('The wait ended early');
      if (missing.length > 0 && order.waitsBy) return callsAll(order.waitsBy);
      if (missing.length > 0 && wasInterrupted) return callsAll(['wait_sub_agents', {}]);
      if (missing.length > 0) violation(`${order.request} had to be answered without ${missing.join(', ')}.`);
    }
    // A task can answer several times, and only the same step's answer may pass for a repeat.
    return says(own.map(({ answer }) => answer).join(' ') || `Nothing to do after ${messages.length} messages.`);
  }

  return {
    reply,
    place(steps: Call[][], more: Partial<Order> = {}): Order {
      const number = String(++placed).padStart(5, '0');
      const order = { request: `ORDER-${number}`, answer: `DONE-${number}`, steps, ...more };
      open.add(order);
      return order;
    },
    close: (order: Order) => open.delete(order),
  };
}
