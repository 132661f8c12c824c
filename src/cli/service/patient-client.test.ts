import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../client/client.ts';
import { patient } from './patient-client.ts';

/** Gives these answers in turn. With 0, it drops the connection. */
async function clientOf(...statuses: number[]) {
  const server = createServer((request, response) => {
    const status = statuses.shift();
    if (status) response.writeHead(status).end('[]');
    else request.socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return patient(createClient({ url: `http://127.0.0.1:${server.address().port}` }));
}

test('a read waits while the service gives way to another', async () => {
  expect(await (await clientOf(503, 0, 200)).call('GET /conversations')).toEqual([]);
});

test('a refusal stands, and a change is not sent twice', async () => {
  await expect((await clientOf(404, 200)).call('GET /conversations')).rejects.toMatchObject({ status: 404 });
  await expect((await clientOf(0, 200)).call('POST /conversations')).rejects.toThrow('fetch failed');
});
