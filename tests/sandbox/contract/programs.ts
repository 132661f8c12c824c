import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { succeeded } from '../open.ts';

export function programContract({ localSandbox, startService }) {
  test('the usual programs run under the default caps, and have TLS roots', async () => {
    const { run } = startService();
    const python = 'import ssl; print(ssl.create_default_context().cert_store_stats()["x509_ca"] > 50)';
    const others = 'git init -q 2>/dev/null && curl -V >/dev/null && rg -V >/dev/null && whoami';
    expect(await run(`python3 -c '${python}' && node -p 6*7 && ${others}`)).toEqual(succeeded('True\n42\nagent\n'));
  });

  test('pip and npm install into the workspace, and what they install is on PATH', async () => {
    const { run, workspace, files } = localSandbox({ SANDBOX_NETWORK: false });
    const info = 'wheel/greet-1.dist-info';
    const sources = {
      'wheel/greet.py': 'def main(): print("from pip")',
      [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n',
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/entry_points.txt`]: '[console_scripts]\ngreet = greet:main\n',
      [`${info}/RECORD`]: '',
      'hail/package.json': JSON.stringify({ name: 'hail', version: '1.0.0', bin: 'main.js' }),
      'hail/main.js': '#!/usr/bin/env node\nconsole.log("from npm")',
    };
    for (const [path, content] of Object.entries(sources)) await workspace.write(path, content);

    const installed = await run(`set -e
    (cd wheel && python3 -m zipfile -c ../greet-1-py3-none-any.whl *)
    pip install --no-index greet-1-py3-none-any.whl
    npm install --offline -g --install-links ./hail
    npm install --offline ./hail`);
    expect(installed).toMatchObject({ exitCode: 0 });
    expect(await run('greet; hail')).toEqual(succeeded('from pip\nfrom npm\n'));
    for (const path of ['.local/bin/greet', '.local/bin/hail', 'node_modules/hail']) {
      expect(existsSync(join(files, path)), path).toBe(true);
    }
  });

  test("a workspace's jobs share localhost and /tmp, and another workspace's do not", async () => {
    const { start, run, home } = localSandbox();
    await start('echo served >/tmp/index.html; exec python3 -m http.server -d /tmp 8000');
    const probe = 'curl -s localhost:8000; cat /tmp/index.html 2>/dev/null';

    await expect.poll(() => run(probe)).toEqual(succeeded('served\nserved\n'));
    expect(await localSandbox({}, home).run(probe)).toMatchObject({ exitCode: 1, output: '' });
  });
}
