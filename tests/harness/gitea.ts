// A real Gitea in a scratch folder, offline, with one user and one private repository.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

const [USER, PASSWORD, REPOSITORY] = ['ada', 'a long password', 'shop'];

interface Options {
  /** Where it listens. */
  address?: string;
  port?: number;
  /** The name in its URLs. Nothing here needs that to resolve. */
  host?: string;
  tls?: { certFile: string; keyFile: string };
  /** Such as `['nsenter', …]`, which must exec its command. Gitea and this file's own requests run behind it. */
  prefix?: string[];
  /** Whether it is also a registry of packages, which only its user can read. */
  hasPackages?: boolean;
}

function configOf(folder: string, url: string, { address, port, tls, hasPackages = false }: Options): string {
  const sections = {
    // CI runs as root, and the folder holds nothing else.
    DEFAULT: { WORK_PATH: folder, I_AM_BEING_UNSAFE_RUNNING_AS_ROOT: true },
    server: {
      HTTP_ADDR: address,
      HTTP_PORT: port,
      ROOT_URL: url,
      // Its git hooks call it back here.
      LOCAL_ROOT_URL: `${tls ? 'https' : 'http'}://${address}:${port}/`,
      OFFLINE_MODE: true,
      DISABLE_SSH: true,
      ...(tls && { PROTOCOL: 'https', CERT_FILE: tls.certFile, KEY_FILE: tls.keyFile }),
    },
    database: { DB_TYPE: 'sqlite3', SQLITE_JOURNAL_MODE: 'WAL' },
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: 'pbkdf2$1$16' },
    webhook: { ALLOWED_HOST_LIST: 'loopback' },
    log: { LEVEL: 'Error' },
    queue: { TYPE: 'channel' },
    indexer: { ISSUE_INDEXER_TYPE: 'db' },
    i18n: { LANGS: 'en-US', NAMES: 'English' },
    'cron.update_checker': { ENABLED: false },
    packages: { ENABLED: hasPackages },
    service: { REQUIRE_SIGNIN_VIEW: hasPackages },
    ...Object.fromEntries(['actions', 'oauth2'].map((name) => [name, { ENABLED: false }])),
  };
  const lines = (values: object) => Object.entries(values).map(([key, value]) => `${key} = ${value}`);
  return Object.entries(sections)
    .flatMap(([name, values]) => [`[${name}]`, ...lines(values)])
    .join('\n');
}

export async function startGitea(options: Options = {}) {
  const { address = '127.0.0.1', host = address, port = await freePort(), tls, prefix = [] } = options;
  const { stdout: programs } = await promisify(execFile)('sh', [join(import.meta.dirname, 'install-gitea.sh')]);
  const folder = mkdtempSync(join(tmpdir(), 'gitea-'));
  const [config, cookies, clone] = ['app.ini', 'cookies', 'clone'].map((name) => join(folder, name));
  const url = new URL(`${tls ? 'https' : 'http'}://${host}:${port}`).origin;
  const direct = `${tls ? 'https' : 'http'}://${address}:${port}`;
  writeFileSync(config, configOf(folder, url, { ...options, address, port }));

  const env = { PATH: `${programs.trim()}:${process.env.PATH}`, HOME: folder, GITEA_WORK_DIR: folder };
  const behindPrefix = (words: string[]) => [[...prefix, ...words][0], [...prefix, ...words].slice(1)] as const;
  const run = async (...words: string[]) => (await promisify(execFile)(...behindPrefix(words), { env })).stdout;
  /** With the cookies of earlier requests, as a browser. */
  const request = (path: string, ...words: string[]) =>
    run('curl', '-ksS', '--fail-with-body', '-b', cookies, '-c', cookies, ...words, `${direct}${path}`);

  const child = spawn(...behindPrefix(['gitea', 'web', '-c', config]), { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = once(child, 'exit');
  const log = Promise.all([text(child.stdout), text(child.stderr)]);
  async function stop() {
    child.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  let token: string;
  /** A call of its REST API, as the user. `path` is such as `/repos/ada/shop/commits`. */
  async function api(method: string, path: string, body?: object) {
    const data = body ? ['-H', 'content-type: application/json', '-d', JSON.stringify(body)] : [];
    const answer = await request(`/api/v1${path}`, '-X', method, '-H', `authorization: token ${token}`, ...data);
    return answer && JSON.parse(answer);
  }

  try {
    await until('Gitea listens', () => child.exitCode !== null || request('/api/healthz'));
    if (child.exitCode !== null) throw new Error(`Gitea did not start: ${(await log).join('')}`);
    const account = ['--username', USER, '--password', PASSWORD, '--email', `${USER}@example.org`];
    const made = await run('gitea', 'admin', 'user', 'create', '-c', config, ...account, '--access-token');
    [token] = made.match(/\b[0-9a-f]{40}\b/);
    await api('POST', '/user/repos', { name: REPOSITORY, private: true, default_branch: 'main' });
  } catch (error) {
    await stop();
    throw error;
  }

  /** Commits to `main` with the real git, and pushes. The repository starts empty. */
  async function push(message: string) {
    const settings = [`user.name=${USER}`, `user.email=${USER}@example.org`, 'http.sslVerify=false'];
    const git = (...words: string[]) => run('git', '-C', clone, ...settings.flatMap((it) => ['-c', it]), ...words);
    if (mkdirSync(clone, { recursive: true })) await git('init', '--initial-branch', 'main');
    await git('commit', '--allow-empty', '--message', message);
    await git('push', `${direct.replace('//', `//${USER}:${token}@`)}/${USER}/${REPOSITORY}.git`, 'main');
    await until('Gitea has noted the push', () => api('GET', `/repos/${USER}/${REPOSITORY}/commits`));
  }

  /** Presses Redeliver for a webhook's latest delivery, which only the pages offer. */
  async function redeliver(hookId: number) {
    const submit = async (path: string, page: string, ...fields: string[]) => {
      const [, csrf] = page.match(/name="_csrf" value="([^"]+)"/);
      await request(path, ...[`_csrf=${csrf}`, ...fields].flatMap((field) => ['--data-urlencode', field]));
    };
    await submit('/user/login', await request('/user/login'), `user_name=${USER}`, `password=${PASSWORD}`);
    const page = await request(`/${USER}/${REPOSITORY}/settings/hooks/${hookId}`);
    await submit(page.match(/action="([^"]+\/replay\/[^"]+)"/)[1], page);
  }

  return {
    url,
    user: USER,
    token,
    repository: `${USER}/${REPOSITORY}`,
    cloneUrl: `${url}/${USER}/${REPOSITORY}.git`,
    /** A script here runs in the middle of each push. */
    preReceiveHooks: join(folder, `data/gitea-repositories/${USER}/${REPOSITORY}.git/hooks/pre-receive.d`),
    /** Sends a package to one of its registries, with these words for curl. */
    publish: (path: string, ...words: string[]) =>
      request(`/api/packages/${USER}/${path}`, '-u', `${USER}:${token}`, ...words),
    api,
    push,
    redeliver,
    [Symbol.asyncDispose]: stop,
  };
}
