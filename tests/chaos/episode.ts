import { seeded } from '../harness/random.ts';
import { until } from '../harness/wait.ts';
import { answers, type Call, type Order } from './orders.ts';
import type { World } from './world.ts';

/** Long enough for several faults in a row and then a sweep. */
export const PATIENCE_MS = 180_000;

export type Episode = ReturnType<typeof openEpisode>;

/** One piece of work in one user's chat, with all that its user can do and see. */
export function openEpisode(world: World, userId: number, seed: string) {
  const user = world.telegram.user(userId);
  const random = seeded(seed);
  const earlier = user.messages.length;
  const placed: Order[] = [];
  const retried = new Set();

  const messages = () => user.messages.slice(earlier);
  const shown = (pattern: RegExp) => messages().some(({ text }) => pattern.test(text));

  /** A failure is no end: its user taps Retry, so every order must be answered at last. */
  function retryFailures() {
    for (const message of messages().filter((message) => message.buttons.includes('Retry') && !retried.has(message))) {
      retried.add(message);
      for (const order of placed) order.isRefused = false;
      world.count('Failures shown and retried');
      user.presses('Retry', message);
    }
  }

  function waitFor<T>(what: string, probe: () => T) {
    const look = () => {
      retryFailures();
      return probe();
    };
    return until(what, look, PATIENCE_MS) as Promise<T>;
  }

  function order(steps: Call[][], more?: Partial<Order>) {
    placed.push(world.orders.place(steps, more));
    return placed.at(-1);
  }

  /** A command that writes to the ledger as it starts and as it ends. */
  function command({ does = `sleep 0.${random.between(0, 9)}`, before = '', atMostOnce = false } = {}) {
    const name = `effect-${String(world.effects.length).padStart(5, '0')}`;
    const effect = { name, atMostOnce };
    world.effects.push(effect);
    const text = `${before}echo ${name} began >> ledger; ${does}; echo ${name} ended >> ledger`;
    return {
      call: ['execute_command', { command: text }] as Call,
      effect,
      hasBegun: () => world.ledger().includes(`${name} began`),
    };
  }

  return {
    random,
    user,
    world,
    order,
    command,
    shown,
    waitFor,

    /** Steps of one to three commands side by side. */
    commands: (steps = random.between(1, 3)) =>
      Array.from({ length: steps }, () => Array.from({ length: random.between(1, 3) }, () => command().call)),

    send(order: Order) {
      world.sent.push({ userId, order });
      user.says(order.request);
      return order;
    },

    answerTo: (order: Order) =>
      waitFor(`${order.request} is answered`, () => messages().some(({ text }) => answers(text, order))),

    messageWith: (button: string) =>
      waitFor(`a message offers ${button}`, () => messages().find(({ buttons }) => buttons.includes(button))),

    transcript: () => messages().map(({ text }) => JSON.stringify(text)),

    close() {
      for (const order of placed) world.orders.close(order);
    },
  };
}
