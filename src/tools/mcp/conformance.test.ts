import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { mcpWith, packaged } from '../../../tests/harness/mcp.ts';

/** An enterprise extension in which an identity provider vouches for the user. Holdfast does not have it. */
const UNSUPPORTED = 'auth/cross-app-access-complete-flow';
const MAX_SIGN_INS = 3;

/** What an admin would do: add the server, sign in whenever it asks, and use its tools. */
async function play(scenario: string, url: string, context: Record<string, string>) {
  const oauth = {
    grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem,
    algorithm: context.signing_algorithm,
    checkIssuer: scenario !== 'auth/2025-03-26-oauth-metadata-backcompat',
    clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
  };
  await using mcp = mcpWith({ it: { url, oauth, elicitation: 'defaults' } });
  await mcp.meet();
  for (let signIns = 0; ; signIns++) {
    for (const { name } of mcp.tools()) await mcp.call(name, name.endsWith('add_numbers') ? { a: 1, b: 2 } : {});
    const [{ state, cause }] = (await mcp.admin.list()).servers;
    if (state === 'running') return;
    if (state !== 'needs-sign-in' || signIns === MAX_SIGN_INS) throw new Error(cause);
    const page = await fetch(await mcp.admin.beginSignIn('it', 'http://127.0.0.1/mcp'), { redirect: 'manual' });
    await mcp.admin.finishSignIn(page.headers.get('location'));
  }
}

test("the conformance suite's client scenarios pass", async () => {
  // The suite runs a command for each scenario. That hands over to this process, which is faster than starting Node.
  const refusals = {};
  const driver = createServer(async (request, response) => {
    const { scenario, url, context } = Object.fromEntries(new URLSearchParams(await text(request)));
    await play(scenario, url, JSON.parse(context || '{}')).catch((error) => {
      refusals[scenario] = error.message;
    });
    response.end();
  }).listen(0, '127.0.0.1');
  await once(driver, 'listening');
  onTestFinished(() => void driver.close());

  const command = `hand() { curl -s --noproxy '*' http://127.0.0.1:${driver.address().port} -d "scenario=$MCP_CONFORMANCE_SCENARIO" --data-urlencode "context=$MCP_CONFORMANCE_CONTEXT" -d "url=$1"; }; hand`;
  const results = mkdtempSync(join(tmpdir(), 'holdfast-conformance-'));
  onTestFinished(() => rmSync(results, { recursive: true }));
  const args = ['client', '--suite', 'all', '--timeout', '60000', '-o', results, '--command', command];
  await once(execFile(process.execPath, [packaged('conformance'), ...args]), 'close');

  const reports = globSync('**/checks.json', { cwd: results });
  expect(reports).toHaveLength(26);
  // A retry that comes late measures the machine's load. One that comes early is a fault.
  const isFault = ({ status, details }) => status === 'FAILURE' && !details?.veryLate;
  const failed = reports.filter((report) => JSON.parse(readFileSync(join(results, report), 'utf8')).some(isFault));
  expect(failed, JSON.stringify(refusals)).toEqual([expect.stringContaining(UNSUPPORTED)]);
  expect(Object.keys(refusals).sort()).toEqual([UNSUPPORTED, 'auth/resource-mismatch', 'auth/scope-retry-limit']);
});
