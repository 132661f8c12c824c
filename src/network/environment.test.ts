import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { startSite } from '../../tests/fakes/web/site.ts';
import { freePort } from '../../tests/harness/ports.ts';
import { useNetwork } from '../../tests/harness/proxies.ts';
import { StdioTransport } from '../tools/mcp/stdio.ts';
import { networkEnvironment } from './environment.ts';

const ALWAYS = 'localhost,127.0.0.1,::1,.local,.lan,.internal,.home.arpa';

test('a program reaches directly the nearby servers that it is told of, and no far ones', () => {
  useNetwork({ ALL_PROXY: 'proxy.test:3128', NO_PROXY: 'corp.test' });
  const told = [
    '--url=http://192.168.1.5:8123/api',
    'https://jira',
    'http://[fd00::1]',
    'https://far.test',
    'http://[',
  ];
  const { NO_PROXY, no_proxy } = networkEnvironment(tmpdir(), told);
  expect([NO_PROXY, no_proxy]).toEqual(Array(2).fill(`${ALWAYS},192.168.1.5,jira,fd00::1,corp.test`));
});

test('NO_PROXY=* stands alone, as programs know it only so, and with no proxy nothing is set', () => {
  useNetwork({ HTTP_PROXY: 'proxy.test', NO_PROXY: 'corp.test, *' });
  expect(networkEnvironment(tmpdir()).NO_PROXY).toBe('*');
  useNetwork({ NO_PROXY: 'corp.test' });
  expect(networkEnvironment(tmpdir(), ['http://jira'])).toEqual({});
});

test('an MCP server is told of those in its arguments and variables, and passes a dead proxy by', async () => {
  using site = await startSite({ '/': 'near' });
  useNetwork({ ALL_PROXY: `127.0.0.1:${await freePort()}` });
  const script = 'echo "$NO_PROXY" >&2; curl -sS "$1" >&2';
  const args = ['-c', script, 'http://10.0.0.7', site.url];
  const server = new StdioTransport({ command: 'sh', args, env: { JIRA_URL: 'https://jira/rest' } }, tmpdir());
  await new Promise((resolve) => Object.assign(server, { onclose: resolve }).start());
  expect(server.lastWords).toEqual([`${ALWAYS},10.0.0.7,jira`, 'near']);
});
