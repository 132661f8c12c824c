// The built program behind real proxies. tests/bots/channels.test.ts takes every messenger through one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import { serves, startSecureSite } from '../fakes/web/site.ts';
import { freePort } from '../harness/ports.ts';
import { allFar, far, noProxies, startProxy } from '../harness/proxies.ts';
import { prepareService } from '../harness/service.ts';

const LOGIN = { user: 'ann', password: 'proxy-pass-1234' };

describe.skipIf(noProxies)('behind a proxy', () => {
  test('a wrong login is named; once it is mended, a task searches and is answered with no restart', async () => {
    using proxy = await startProxy('http', LOGIN);
    const results = [{ title: `Found ${LOGIN.password}`, url: 'https://found.test/', content: 'Kelp' }];
    using search = await startSecureSite({ '/search': serves('application/json', JSON.stringify({ results })) });
    const [telegram, model] = await Promise.all([startTelegram(), startModel()]);
    const bot = { TELEGRAM_TOKEN: telegram.token, TELEGRAM_API_ROOT: telegram.url, TELEGRAM_ALLOWED_USERS: 7 };
    const service = prepareService({
      ...allFar({ ...bot, ...model.settings, SEARXNG_URL: search.url }),
      all_proxy: `ann:wrong-pass@${proxy.host}`,
      NODE_EXTRA_CA_CERTS: search.authorityFile,
    });
    onTestFinished(async () => {
      await service.dispose();
      await Promise.all([telegram.close(), model.close()]);
    });
    await service.start();

    const { stdout: report } = await service.command('doctor');
    const refusal = `the proxy in ALL_PROXY, ${proxy.host}, wants another user name or password`;
    expect(report).toMatch(new RegExp(`✗ Bot .*${refusal}`));
    expect(report).toMatch(new RegExp(`✗ Model .*${refusal}`));
    expect(report).toMatch(new RegExp(`✗ Network +https has no way out: ${refusal}`));
    expect(report).toContain('Trusts 1 certificate from');

    await service.command('config', 'set', 'ALL_PROXY', proxy.url);
    model.plays(calls('web_search', { query: 'kelp' }), says('Through.'));
    telegram.user(7).says('Look for kelp');
    await telegram.user(7).sees('Through.');
    expect(model.requests.at(-1).messages.at(-1).text).toContain('Found [secret]');
    const shown = report + service.log + (await service.command('config', 'show')).stdout;
    expect(shown).not.toMatch(/wrong-pass|proxy-pass/);
  });

  test('MCP servers are reached, and one that Holdfast starts finds the way out too', async () => {
    using proxy = await startProxy('http', LOGIN);
    using site = await startSecureSite({ '/': 'Far away', '/mcp': (_, response) => response.writeHead(418).end() });
    const service = prepareService({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: site.authorityFile });
    onTestFinished(() => service.dispose());
    const mcpServers = {
      remote: { url: far(`${site.url}/mcp`) },
      curl: { command: 'sh', args: ['-c', `curl -sS ${far(site.url)}/curl >&2`] },
      node: { command: 'node', args: ['-e', `fetch('${far(site.url)}/node')`] },
    };
    writeFileSync(join(service.home, 'mcp.json'), JSON.stringify({ mcpServers }));
    await service.start();
    await Promise.all(
      Object.keys(mcpServers).map((name) => service.client.call('POST /mcp/:name/restart', { params: { name } })),
    );
    await expect.poll(() => [...new Set(site.visits)].sort()).toEqual(['/curl', '/mcp', '/node']);
  });
});

test('the doctor names a proxy that is dead or mistyped, and shows no password', async () => {
  const doctorWith = async (environment) => {
    const service = prepareService({ DATABASE_URL: `postgres://127.0.0.1:${await freePort()}/none` }, environment);
    return (await service.command('doctor').finally(() => service.dispose())).stdout;
  };
  const dead = `127.0.0.1:${await freePort()}`;
  const report = await doctorWith({ https_proxy: `socks5://ann:pw@${dead}`, no_proxy: 'corp.test' });
  expect(report).toContain(`https has no way out: the proxy in HTTPS_PROXY, ${dead}, cannot be reached: ECONNREFUSED.`);
  expect(report).toContain('Reached directly: this machine, the local network, corp.test.');

  const mistyped = await doctorWith({ all_proxy: 'http://ann:12/secret@proxy.test' });
  expect(mistyped).toContain('ALL_PROXY in the environment, as all_proxy: Use http://host:port');
  expect(mistyped).not.toContain('secret@');
});
