// OpenClaw's and Hermes Agent's homes, in the shapes that OpenClaw 2026.9.6 and Hermes Agent 0.19.0 write.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { inspect } from '../../src/config/save.ts';
import { carryOut, preview } from '../../src/ops/import/index.ts';
import { readSource } from '../../src/ops/import/readers/index.ts';
import { useCore } from './core.ts';
import { newChat } from './people.ts';

const core = useCore();
afterEach(() => core.sql('delete from reminders'));

const NO_CHAT = expect.stringContaining('the schedules: They report to the web app.');
const DAY_MS = 86_400_000;
const NEXT_YEAR = new Date().getFullYear() + 1;

/** Theirs is `old`, and ours is `home`. An object is saved as JSON. */
function machineWith(files: Record<string, string | object>) {
  const root = mkdtempSync(join(tmpdir(), 'holdfast-import-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, 'old', path)), { recursive: true });
    writeFileSync(join(root, 'old', path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  const sources = { home: join(root, 'home'), env: {}, checkout: root };
  const plan = () => readSource(join(root, 'old')).plan;
  const short = (report) => JSON.parse(JSON.stringify(report).replaceAll(`${root}/`, ''));
  return {
    root,
    preview: () => short(preview(plan(), sources)),
    run: async () => short(await carryOut(plan(), sources, (use) => use(core.client))),
    read: (path: string) => readFileSync(join(root, 'home', path), 'utf8'),
    settings: () => inspect(sources).settings,
  };
}

async function reminders() {
  const { items } = await core.client.call('GET /reminders');
  return items.reverse().map(({ state, text, when, nextRuns }) => [state, nextRuns, text, when]);
}

const job = (name, schedule, payload, more = {}) => ({ id: name, name, enabled: true, schedule, payload, ...more });
const turn = (message) => ({ kind: 'agentTurn', message, toolsAllow: ['*'] });
const WEEKDAYS = {
  kind: 'cron',
  time: '07:00',
  weekdays: ['mon', 'tue', 'wed', 'thu', 'fri'],
  timezone: 'Europe/Lisbon',
};

function openClaw() {
  const machine = machineWith({
    'openclaw.json': `// Edited by hand.
      { agents: { defaults: { workspace: '/on/another/machine', userTimezone: 'Asia/Tokyo',
                              model: { primary: 'box/big', fallbacks: ['cheap', 'github-copilot/gpt'] },
                              models: { 'openrouter/a/b': { alias: 'cheap' } } },
                  entries: { main: {}, work: {} } },
        models: { providers: { box: { baseUrl: 'http://box.example/v1', api: 'openai-responses', apiKey: '\${BOX_KEY}',
                                      models: [{ id: 'big', contextWindow: 64000, reasoning: false }] } } },
        channels: { $include: './channels.json5' },
        commands: { ownerAllowFrom: ['telegram:13'] },
        tools: { deny: ['exec'] },
        skills: { entries: { off: { enabled: false } } },
        mcp: { servers: {
          docs: { command: 'docs', env: { DOCS_TOKEN: { source: 'env', provider: 'default', id: 'DOCS' } }, requestTimeoutMs: 20000 },
          shop: { url: 'https://shop.example/sse', transport: 'sse', auth: 'oauth', toolFilter: { exclude: ['admin_*'] } },
        } },
      }`,
    'channels.json5': {
      telegram: {
        botToken: '1:claw',
        allowFrom: [11, 'tg:12', '@ada'],
        accounts: { shop: { botToken: '2:claw', dmPolicy: 'open', allowFrom: ['*'] } },
      },
      whatsapp: {},
    },
    '.env': 'BOX_KEY=box-key\nDOCS=docs-key\nBRAVE_API_KEY=brave-key\n',
    'workspace/IDENTITY.md': 'Name: Pinch',
    'workspace/SOUL.md': 'Be dry.',
    'workspace/USER.md': 'Likes tea.',
    'workspace/MEMORY.md': 'Lives in Lisbon.',
    'workspace/memory/2026-01-01.md': 'Saw the dentist.',
    'workspace/report.pdf': '',
    'workspace/skills/tides/SKILL.md': 'Newer.',
    'skills/tides/SKILL.md': 'Older.',
    'skills/off/SKILL.md': 'Off.',
    'state/other': '',
  });
  using db = new DatabaseSync(join(machine.root, 'old/state/openclaw.sqlite'));
  db.exec(`create table cron_jobs (job_id, job_json); create table cron_job_scratch (job_id, content);
    create table config_machine_state (state_key, value_json);
    create table channel_pairing_allow_entries (channel_key, account_id, entry);
    insert into channel_pairing_allow_entries values ('telegram', 'default', '13'), ('telegram', 'shop', '14');
    insert into cron_job_scratch values ('beat', '- Is the shop up?');`);
  const profiles = { 'openrouter:manual': { type: 'api_key', provider: 'openrouter', key: 'or-key' } };
  db.prepare(`insert into config_machine_state values ('authProfiles.store', ?)`).run(JSON.stringify({ profiles }));
  const delivery = { mode: 'announce', channel: 'telegram', to: '11' };
  for (const it of [
    job('beat', { kind: 'every', everyMs: 1_800_000 }, { kind: 'heartbeat' }, { declarationKey: 'heartbeat:main' }),
    job('Brief', { kind: 'cron', expr: '0 7 * * 1-5', tz: 'Europe/Lisbon' }, turn('Sum up the news.'), { delivery }),
    job('Once', { kind: 'at', at: `${NEXT_YEAR}-06-01T00:30:00.000Z` }, { kind: 'systemEvent', text: 'Passport.' }),
    job('Daily', { kind: 'every', everyMs: DAY_MS, anchorMs: 5 * 3_600_000 }, turn('Water.')),
    job('Past', { kind: 'at', at: '2020-01-01T00:00:00Z' }, turn('Late.')),
    job('Probe', { kind: 'every', everyMs: DAY_MS }, { kind: 'command', argv: ['true'] }),
  ])
    db.prepare('insert into cron_jobs values (?, ?)').run(it.id, JSON.stringify(it));
  return machine;
}

test("OpenClaw's home moves in as it was previewed, once, and all that stays behind is named", async () => {
  const machine = openClaw();
  const shown = machine.preview();
  expect([existsSync(join(machine.root, 'home')), await reminders()]).toEqual([false, []]);
  expect(await machine.run()).toEqual({ ...shown, notes: [NO_CHAT, ...shown.notes] });

  expect(machine.settings()).toMatchObject({
    TELEGRAM_TOKEN: '1:claw',
    TELEGRAM_ALLOWED_USERS: ['11', '12', '13'],
    BOTS: [{ ID: 'shop', BOT_TOKEN: '2:claw', ALLOWED_USER_IDS: [] }],
    AGENT_MODEL_PROVIDER: 'openai-base:box',
    AGENT_MODEL_ID: 'big',
    AGENT_MODEL_CONTEXT_WINDOW_TOKENS: 64_000,
    AGENT_MODEL_FALLBACKS: ['openrouter/a/b'],
    OPENAI_BASE_PROVIDERS: [{ API_BASE: 'http://box.example/v1', API_KEY: 'box-key', PROTOCOL: 'responses' }],
    OPENROUTER_API_KEY: 'or-key',
  });
  expect(machine.read('.env')).not.toMatch(/OWNER|MANAGER/);
  expect(JSON.parse(machine.read('mcp.json')).mcpServers).toEqual({
    docs: { command: 'docs', env: { DOCS_TOKEN: 'docs-key' }, timeoutSecs: 20 },
    shop: { url: 'https://shop.example/sse', type: 'sse', excludeTools: ['admin_*'], disabled: true },
  });
  const files = [
    'SOUL.md',
    'USER.md',
    'MEMORY.md',
    'memory/2026-01-01.md',
    'skills/tides/SKILL.md',
    'HEARTBEAT.paused.md',
  ];
  expect(files.map(machine.read)).toEqual([
    'Name: Pinch\n\nBe dry.\n',
    'Likes tea.',
    'Lives in Lisbon.',
    'Saw the dentist.',
    'Newer.',
    '- Is the shop up?\n',
  ]);
  expect(await reminders()).toEqual([
    ['paused', [], 'Sum up the news.', WEEKDAYS],
    [
      'paused',
      [],
      expect.stringMatching(/: Passport.$/),
      { kind: 'once', date: `${NEXT_YEAR}-06-01`, time: '09:30', timezone: 'Asia/Tokyo' },
    ],
    ['paused', [], 'Water.', { kind: 'interval', everyMinutes: 1440, timezone: 'Asia/Tokyo' }],
  ]);
  const [{ timing }] = await core.sql(`select timing from reminders where text = 'Water.'`);
  expect(timing.from).toMatch(/T05:00:00/);

  expect(shown.refused).toEqual([]);
  expect(shown.notes.map((note) => note.split(': ')[0])).toEqual([
    'the telegram bot',
    'the telegram bot',
    'the telegram bot "shop"',
    'the telegram bot "shop"',
    'the model github-copilot/gpt',
    'MCP server "shop"',
    'MCP server "shop"',
    'HEARTBEAT.paused.md',
    'In old/workspace, report.pdf',
    'old/skills/off',
    'old/skills/tides',
    'schedule "beat"',
    'schedule "Brief"',
    'schedule "Past"',
    'schedule "Probe"',
    'agent "work"',
    'In openclaw.json, models.providers.box.models.*.reasoning, commands',
    'In openclaw.json, channels.whatsapp',
    'In openclaw.json, tools',
    'Of its variables, BRAVE_API_KEY',
    'In old, state',
  ]);
  expect(JSON.stringify(shown)).not.toMatch(/-key|:claw/);

  const [{ id }] = (await core.client.call('GET /reminders')).items;
  await core.client.call('POST /reminders/:id/actions', { params: { id }, body: { action: 'cancel' } });
  expect(await machine.run()).toMatchObject({ added: [], refused: [] });
});

test("an earlier OpenClaw's JSON files give the same, and a plan's sign-in is not taken for a key", async () => {
  const machine = machineWith({
    'openclaw.json': {
      agents: { defaults: { model: 'anthropic/claude-x' } },
      channels: { telegram: { tokenFile: 'token' } },
    },
    token: '1:claw\n',
    'credentials/telegram-allowFrom.json': { version: 1, allowFrom: ['13'] },
    'agents/main/agent/auth-profiles.json': {
      profiles: { a: { type: 'token', provider: 'anthropic', token: 'plan' } },
    },
    'cron/jobs.json': {
      jobs: [job('Brief', { kind: 'cron', expr: '0 7 * * 1-5', tz: 'Europe/Lisbon' }, turn('News.'))],
    },
    'workspace/HEARTBEAT.md': '- Look.',
  });
  const { notes } = await machine.run();
  expect(notes[0]).toBe(
    'provider "anthropic": Its secret is not in the file. Run: holdfast config set ANTHROPIC_API_KEY',
  );
  expect(machine.read('.env')).toBe(
    'TELEGRAM_TOKEN=1:claw\nTELEGRAM_ALLOWED_USERS=13\nAGENT_MODEL_PROVIDER=anthropic\nAGENT_MODEL_ID=claude-x\n',
  );
  expect(existsSync(join(machine.root, 'home/HEARTBEAT.md'))).toBe(false);
  expect(await reminders()).toEqual([['paused', [], 'News.', WEEKDAYS]]);
});

test('importing again moves the schedules to the chat that the owner has by then', async () => {
  const jobs = [job('Brief', { kind: 'cron', expr: '0 7 * * *' }, turn('News.'))];
  const machine = machineWith({ 'openclaw.json': {}, 'cron/jobs.json': { jobs } });
  await machine.run();
  const identity = { channel: 'telegram', externalId: '11', personId: core.owner.id, admitted: false, linked: true };
  await core.db.insertInto('identities').values(identity).execute();
  onTestFinished(() => core.sql('delete from identities'));
  await core.sql(`insert into bots (name, platform, policy) values ('telegram', 'telegram', '{}')`);
  await newChat(core).hears({ externalId: '11', name: 'Owner' }, '/help');

  expect([(await machine.run()).added.length, (await machine.run()).added.length]).toEqual([1, 0]);
  const { items } = await core.client.call('GET /reminders');
  expect(items.map(({ channel, state }) => [channel, state])).toEqual([['telegram', 'paused']]);
});

const HERMES = `
model:
  provider: anthropic
  default: anthropic/claude-x-4.6
  base_url: https://openrouter.ai/api/v1
fallback_providers:
  - { provider: 'custom:Attic', model: small }
  - { provider: openrouter, model: a/b }
custom_providers:
  - { name: Attic, base_url: 'http://attic.example/v1', key_env: ATTIC_KEY }
timezone: Europe/Lisbon
approvals: { mode: manual }
skills:
  disabled: [notes]
mcp_servers:
  docs: { command: docs, args: ['--key', '\${DOCS_KEY}'], enabled: false, timeout: 20, tools: { exclude: [wipe] } }
`;

test.each([
  ['as it writes it', (text) => text],
  ['saved on Windows', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])("Hermes Agent's home moves in, %s", async (_, saved) => {
  const unset = {
    model: null,
    script: null,
    origin: null,
    repeat: { times: null },
    state: 'scheduled',
    deliver: 'local',
  };
  const jobs = [
    {
      ...unset,
      id: 'a',
      name: 'Brief',
      prompt: 'News.',
      skills: ['tides'],
      schedule: { kind: 'cron', expr: '0 7 * * 1-5' },
      deliver: 'origin',
      origin: { platform: 'telegram', chat_id: '11' },
    },
    {
      ...unset,
      id: 'b',
      name: 'Build',
      prompt: 'Check.',
      schedule: { kind: 'interval', minutes: 120 },
      repeat: { times: 5 },
    },
    { ...unset, id: 'c', name: 'Script', prompt: '', script: 'watch.py', schedule: { kind: 'interval', minutes: 5 } },
  ];
  const machine = machineWith({
    'config.yaml': saved(HERMES),
    '.env': saved(
      'TELEGRAM_BOT_TOKEN=1:wing\nTELEGRAM_ALLOWED_USERS=11, 12\nTELEGRAM_HOME_CHANNEL=11\nANTHROPIC_API_KEY=an-key\nATTIC_KEY=attic-key\nDOCS_KEY=docs-key\nEMPTY=\n',
    ),
    'auth.json': { credential_pool: { openrouter: [{ auth_type: 'api_key', access_token: 'or-key' }] } },
    'platforms/pairing/telegram-approved.json': { 13: { user_name: 'Ada' } },
    'SOUL.md': saved('Be dry.\n'),
    'memories/USER.md': saved('Lives in Lisbon.\n§\nIs vegetarian.'),
    'memories/MEMORY.md': saved('Uses pnpm.'),
    'skills/apple/notes/SKILL.md': 'Notes.',
    'skills/outdoors/sea/tides/SKILL.md': 'Tides.',
    'cron/jobs.json': { jobs },
    'state.db': '',
  });
  const shown = machine.preview();
  expect(await machine.run()).toEqual({ ...shown, notes: [NO_CHAT, ...shown.notes] });

  expect(machine.settings()).toMatchObject({
    TELEGRAM_TOKEN: '1:wing',
    TELEGRAM_ALLOWED_USERS: ['11', '12', '13'],
    AGENT_MODEL_PROVIDER: 'anthropic',
    AGENT_MODEL_ID: 'claude-x-4-6',
    ANTHROPIC_API_KEY: 'an-key',
    AGENT_MODEL_FALLBACKS: ['openai-base:attic/small', 'openrouter/a/b'],
    OPENAI_BASE_PROVIDERS: [{ NAME: 'attic', API_KEY: 'attic-key' }],
    OPENROUTER_API_KEY: 'or-key',
  });
  expect(machine.read('.env')).not.toContain('ANTHROPIC_API_BASE');
  expect(JSON.parse(machine.read('mcp.json')).mcpServers).toEqual({
    docs: { command: 'docs', args: ['--key', 'docs-key'], timeoutSecs: 20, excludeTools: ['wipe'], disabled: true },
  });
  expect(['SOUL.md', 'USER.md', 'MEMORY.md', 'skills/tides/SKILL.md'].map(machine.read)).toEqual([
    'Be dry.\n',
    'Lives in Lisbon.\n\nIs vegetarian.\n',
    'Uses pnpm.\n',
    'Tides.',
  ]);
  expect(await reminders()).toEqual([
    ['paused', [], 'Load these skills first: tides.\n\nNews.', WEEKDAYS],
    ['paused', [], 'Check.', { kind: 'interval', everyMinutes: 120, timezone: 'Europe/Lisbon' }],
  ]);
  expect(shown.notes.slice(1)).toEqual([
    'old/skills/apple/notes: It was switched off.',
    'schedule "Brief": It comes without its delivery to telegram:11.',
    'schedule "Build": It comes without its end after 5 runs.',
    'schedule "Script": It runs watch.py on the host. Make it again as a task.',
    'In config.yaml, approvals: These limits do not hold here. See docs/permissions.md.',
    'In .env, TELEGRAM_HOME_CHANNEL: Not copied. See docs/settings.md for those that you need.',
    "In old, auth.json: Sign-ins are not carried over, and of keys only the models'.",
    'In old, platforms: Of use only to Hermes Agent.',
    'In old, state.db: Conversations are not carried over.',
  ]);
  expect(JSON.stringify(shown)).not.toMatch(/\w-key|:wing/);
});

test.each([
  [{ 'openclaw.json': '{\n token: “a-key” }' }, /^openclaw.json, line 2: This is not valid JSON5.$/],
  [{ 'openclaw.json': { $include: 'openclaw.json' } }, 'openclaw.json: This is nested'],
  [{ 'openclaw.json': { $include: 'gone.json' } }, 'gone.json is missing or empty.'],
  [{ 'openclaw.json': {}, 'state/openclaw.sqlite': 'No database.' }, 'state/openclaw.sqlite cannot be read'],
  [{ 'config.yaml': 'model: [', 'state.db': '' }, 'config.yaml, line 1: This is not valid YAML.'],
])('a home that cannot be read is refused with the cause (%#)', (files, cause) => {
  expect(() => machineWith(files).preview()).toThrow(cause);
});
