import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Update } from '../contracts/events.ts';
import type { Watch } from '../tasks/watch.ts';

const KEEP_ALIVE_MS = 15_000;

/** Only events carry an id, so a reconnecting reader names the last one that it saw. */
function frame(update: Update): string {
  return `${'number' in update ? `id: ${update.number}\n` : ''}data: ${JSON.stringify(update)}\n\n`;
}

/** Writes a watch as server-sent events until the reader leaves. It takes more only when the reader has kept up. */
export async function streamEvents(watch: Watch, response: ServerResponse): Promise<void> {
  const left = new AbortController();
  response.on('close', () => {
    left.abort();
    watch[Symbol.dispose]();
  });
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  response.write('retry: 1000\n\n');
  const keepAlive = setInterval(() => response.writableNeedDrain || response.write(':\n\n'), KEEP_ALIVE_MS);

  try {
    while (!response.destroyed) {
      const updates = await watch.take();
      if (updates.length === 0) await watch.news();
      else if (!response.write(updates.map(frame).join(''))) await once(response, 'drain', { signal: left.signal });
    }
  } catch (error) {
    if (!left.signal.aborted) throw error;
  } finally {
    clearInterval(keepAlive);
    watch[Symbol.dispose]();
    response.end();
  }
}
