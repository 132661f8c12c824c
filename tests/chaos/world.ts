import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Play, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import { prepareService } from '../harness/service.ts';
import { type Order, openOrders } from './orders.ts';

export const USERS = [1001, 1002, 1003, 1004, 1005];
/** A command that only a kill ends. No other run's has the same words. */
export const ENDLESS = `sleep 9000.${process.pid}0`;
export const NEEDS_APPROVAL = 'true with approval';

export type World = Awaited<ReturnType<typeof openWorld>>;

/** The real service between a fake Telegram and a scripted model, with the record of what was done to it. */
export async function openWorld(say: (line: string) => void) {
  const [telegram, model] = await Promise.all([startTelegram(), startModel()]);
  const service = prepareService({
    ...model.settings,
    TELEGRAM_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    TELEGRAM_ALLOWED_USERS: USERS.join(),
    // Small, so that conversations also compact by themselves.
    AGENT_MODEL_CONTEXT_WINDOW_TOKENS: 24_000,
    AGENT_MODEL_MAX_OUTPUT_TOKENS: 2000,
  });
  writeFileSync(join(service.home, 'permissions.yaml'), `rules: [{ action: ask, command: ${NEEDS_APPROVAL} }]`);

  const violations: string[] = [];
  const totals: Record<string, number> = {};
  function violation(text: string) {
    violations.push(text);
    say(`VIOLATION: ${text}`);
  }

  const world = {
    telegram,
    model,
    service,
    say,
    violations,
    violation,
    totals,
    orders: openOrders(violation),
    /** The orders whose answers users await, and the commands in all orders. */
    sent: [] as { userId: number; order: Order }[],
    effects: [] as { name: string; atMostOnce: boolean }[],
    /** When a send may have been cut off, and when running commands were killed, in milliseconds since the epoch. */
    cutSends: [] as number[],
    powerCuts: [] as number[],
    /** Each spoils one reply of the model. */
    mishaps: [] as ((reply: Play) => Play)[],

    count(name: string, amount = 1) {
      totals[name] = (totals[name] ?? 0) + amount;
    },

    /** The lines of all chats' ledgers. */
    ledger() {
      const folder = join(service.home, 'workspaces');
      const chats = existsSync(folder) ? readdirSync(folder) : [];
      return chats.flatMap((chatId) => service.readFile(chatId, 'ledger')?.trimEnd().split('\n') ?? []);
    },

    async [Symbol.asyncDispose]() {
      await service.dispose();
      await Promise.all([telegram.close(), model.close()]);
    },
  };

  model.script = (request) => {
    model.requests.length = 0;
    world.count('Model requests');
    const reply = world.orders.reply(request);
    return (reply.failure ? undefined : world.mishaps.shift()?.(reply)) ?? reply;
  };
  return world;
}
