import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { reachService } from '../../src/cli/service/reach.ts';
import { bareEnvironment, nodeArguments } from '../harness/program.ts';
import { awaitFile, calls, fails, held, says, streams, thinks, until, useStack } from '../harness/stack.ts';
import { KEYS, openTerminal } from '../harness/terminal.ts';

const folder = mkdtempSync(join(tmpdir(), 'holdfast-terminal-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const stack = useStack({
  furnish(home) {
    writeFileSync(join(home, 'permissions.yaml'), 'rules: [{ action: ask, command: touch }]');
    mkdirSync(join(home, 'skills/review'), { recursive: true });
    writeFileSync(join(home, 'skills/review/SKILL.md'), '---\ndescription: Review a diff\n---\nFlag bugs first.');
  },
});

const run = (command) => calls('execute_command', { command });
const open = (args = ['--no-project'], options = {}) => openTerminal(stack.service, args, { cwd: folder, ...options });
const latestTask = async () =>
  (await stack.service.sql('select * from tasks where parent_id is null order by created_at desc limit 1'))[0];
const letGo = async (name) =>
  writeFileSync(join(stack.service.home, 'workspaces', (await latestTask()).chat_id, name), '');
const ends = (state) => until(`the task is ${state}`, async () => (await latestTask()).state === state);

/** A line of Bash, in which `holdfast` is the program. */
function shell(line: string, env = {}) {
  const program = `holdfast() { "${process.execPath}" "${nodeArguments().join('" "')}" "$@"; }`;
  const options = { cwd: folder, env: { ...bareEnvironment(), HOLDFAST_HOME: stack.service.home, ...env } };
  return new Promise((resolve) => {
    const child = execFile(
      'bash',
      ['--norc', '-o', 'pipefail', '-c', `${program}\n${line}`],
      options,
      (_, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}

describe('one task', () => {
  test('takes its prompt from an argument, a file and a pipe, and its flags reach the model', async () => {
    stack.model.plays(thinks('Hmm.', says('Fine\x1b]0;x\x07.')));
    writeFileSync(join(folder, 'task.md'), '\uFEFFfrom a\r\nfile');
    const flags = '--no-project --no-tools --model other --reasoning-effort high --system "Be terse." --show-reasoning';

    expect(await shell(`echo piped | holdfast ${flags} "Look at this" --prompt-file task.md`)).toEqual({
      code: 0,
      stdout: 'Fine]0;x.\n',
      stderr: 'Hmm.\n',
    });
    const [{ body, system, tools }] = stack.model.requests;
    expect(stack.sent('user')).toEqual(['Look at this\n\nfrom a\nfile\n\npiped']);
    expect([body.model, body.reasoning_effort, tools]).toEqual(['other', 'high', []]);
    expect(system).toContain('Be terse.');

    stack.model.plays(says('Again.'));
    expect(await shell('holdfast -c "And now?"')).toEqual({ code: 0, stdout: 'Again.\n', stderr: '' });
    expect(stack.sent('user').slice(1)).toEqual(['And now?']);
  });

  test('with no terminal goes on without a search that nobody has agreed to', async () => {
    stack.model.plays(calls('web_search', { query: 'kelp' }), says('From memory.'));
    const { stderr, ...rest } = await shell('echo Look it up | holdfast --no-project --stream=false');

    expect(rest).toEqual({ code: 0, stdout: 'From memory.\n' });
    expect(stderr).toMatch(/I would like to search the web.*Going on without, as there is no terminal/s);
    expect(stack.sent('tool')).toEqual([expect.stringMatching(/^Not searched/)]);
  });

  test('with no terminal denies what needs approval, and says so even with --stream=false', async () => {
    stack.model.plays(calls('execute_command', { command: 'touch x' }, { pieces: ['On it.'] }), says('I may not.'));
    const { stderr, ...rest } = await shell('echo Touch it | holdfast --no-project --stream=false');

    expect(rest).toEqual({ code: 0, stdout: 'I may not.\n' });
    expect(stderr).toMatch(/^🔐 May I run.*Denied, as there is no terminal to ask on\.[^\n]*\n$/s);
    expect(stderr).toContain('?\n\n    touch x\n\nAfter');
    expect(stack.sent('tool')).toEqual([expect.stringContaining('the user denied it')]);
  });

  test('that joins a task deals with the approval which that is waiting for', async () => {
    stack.model.plays(run('touch x'), says('I may not.'));
    const id = (await shell('holdfast --no-project --detach "Touch it"')).stdout.trim();
    const history = () => stack.service.client.call('GET /conversations/:id/history', { params: { id } });
    await until('it asks', async () => (await history()).some(({ purpose }) => purpose === 'approval'));

    expect(await shell('holdfast -c "Well then?"')).toEqual({
      code: 0,
      stdout: 'I may not.\n',
      stderr: expect.stringMatching(/^🔐 May I run.*Denied, as there is no terminal/s),
    });
  });

  test('in a terminal streams its reply, and asks there', async () => {
    const rest = Promise.withResolvers();
    stack.model.plays(run('touch x'), streams('It is ', rest.promise, 'there.'));
    const terminal = open(['--no-project', 'Touch it']);
    await terminal.sees('3. Deny');
    terminal.presses('yes\r');
    await terminal.sees('Type a number from 1 to 3.');
    terminal.presses('1\r');
    await terminal.sees('It is');
    rest.resolve('');

    expect(await terminal.exited).toBe(0);
    expect(terminal.text()).toMatch(/^> touch x\n🔐.*\n> 1\nIt is there\.\nChanged: x$/s);
    expect(stack.sent('tool')).toEqual(['(no output)\n[Exit code 0.]']);
  });

  test('takes nothing that was typed ahead for an approval', async () => {
    const reply = held(run('touch x'));
    stack.model.plays(reply, says('Left it.'));
    const terminal = open(['--no-project', 'Touch it']);
    await reply.reached;
    terminal.presses('1\r', '2\r');
    await terminal.sees(/^1\n2/m);
    reply.release();
    await terminal.sees('3. Deny');
    terminal.presses('3\r');

    expect(await terminal.exited).toBe(0);
    expect(stack.sent('tool')).toEqual([expect.stringMatching(/^Not run/)]);
  });

  test('prints events as JSON from a service at a URL, and goes on when the pipe closes', async () => {
    const { url, token } = stack.service.api;
    const remote = { HOLDFAST_HOME: join(folder, 'laptop'), HOLDFAST_URL: url };
    stack.model.plays(says('Far\u009b away.'));
    const { stdout } = await shell('holdfast --json --stream=false "Where?"', { ...remote, HOLDFAST_API_TOKEN: token });
    const events = stdout.trim().split('\n').map(JSON.parse);
    expect(events.map(({ type }) => type)).toEqual(['input', 'task_opened', 'step', 'message', 'task_closed']);
    expect(events[3]).toMatchObject({ text: 'Far\u009b away.', conversationId: (await latestTask()).conversation_id });
    expect(stdout).not.toContain('\u009b');
    const exported = await shell(`holdfast tasks export ${events[3].taskId}`);
    expect(exported.stdout).toContain('Far\\u009b away.');

    mkdirSync(remote.HOLDFAST_HOME, { recursive: true });
    writeFileSync(join(remote.HOLDFAST_HOME, '.env'), `HOLDFAST_API_TOKEN=${token}`);
    expect(await shell('holdfast sessions', remote)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs a token'),
    });
    expect((await shell('holdfast tasks list --token hf_not-one-of-its-tokens', remote)).stderr).toContain(
      'refused the token',
    );
    expect((await shell('holdfast undo', remote)).stderr).toContain('has other folders');

    stack.model.plays(says('Unread.'));
    expect(await shell('holdfast --no-project --json "Hi there" | true')).toEqual({ code: 0, stdout: '', stderr: '' });
    await ends('done');
  });

  test('works on the current folder, and -c keeps to the conversations of that folder', async () => {
    stack.model.plays(run('echo one > made'), says('Made.'), says('Elsewhere.'), run('cat made'), says('Read.'));
    const { stdout } = await shell(`mkdir one two
      (cd one && holdfast "Make it") && (cd two && holdfast "Other work") && cd one && holdfast -c "Read it" && cat made`);

    expect(stdout).toBe('Made.\nElsewhere.\nRead.\none\n');
    expect(stack.sent('user')).toEqual(['Make it', 'Read it']);
    const { client } = await reachService(stack.service.home);
    expect((await client.call('GET /conversations')).items[0]).toMatchObject({ title: 'Make it', unread: false });
  });

  test('takes from --config what can differ by task, and refuses the rest', async () => {
    stack.model.plays(says('Configured.'));
    writeFileSync(join(folder, 'light.yaml'), 'agent_model_id: light\nreasoning_effort: low');
    writeFileSync(join(folder, 'loose.yaml'), 'permission_mode: auto');

    expect((await shell('holdfast --no-project --config light.yaml "Hi there"')).stdout).toBe('Configured.\n');
    expect(stack.model.requests[0].body).toMatchObject({ model: 'light', reasoning_effort: 'low' });
    expect(await shell('holdfast --config loose.yaml "Hi there"')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot take PERMISSION_MODE for one task'),
    });
  });

  test.each([
    ['holdfast sesions', 'There is no command sesions. Did you mean sessions?'],
    ['holdfast memory serch tea', 'There is no command memory serch. Choose from: '],
    ['holdfast stop', 'There is no command stop. Ctrl-C ends holdfast serve'],
    ['holdfast --json status', 'The flags of a command go after it'],
    ['holdfast gateway start', 'To send it as a prompt: holdfast run gateway start'],
    ['holdfast </dev/null', 'The prompt is empty.'],
    ['holdfast --prompt-file missing.md', 'Could not read missing.md'],
    ['holdfast < <(yes)', 'at most 200000 characters'],
    ['head -c 200 /bin/sh | holdfast', 'is binary'],
    ['holdfast -c --sandbox-offline', 'cannot be used with'],
  ])('%s is wrong usage, and asks no model', async (line, cause) => {
    expect(await shell(line)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect(stack.model.requests).toEqual([]);
  });
});

describe('the interactive terminal', () => {
  test('shows work as it happens, takes a follow-up, and obeys no escape sequence', async () => {
    const rest = Promise.withResolvers();
    const hostile = '\x1b]2;owned\x07\x1b[2J';
    stack.model.plays(
      thinks(
        'First a plan.',
        calls('write_todos', { todos: [{ description: `Mend it${hostile}`, status: 'in_progress' }] }),
      ),
      calls('write_file', { path: 'a.txt', content: 'one\ntwo\n' }),
      calls('apply_file_edit', { path: 'a.txt', search: 'two', replace: `deux${hostile}` }),
      run(`seq 101 120; cat a.txt; ${awaitFile('go')}`),
      calls('write_todos', { todos: [{ description: 'Mend it', status: 'completed' }] }),
      streams(`It is **mended**${hostile}, `, rest.promise, 'see [this](https://example.com).'),
    );
    const terminal = open();
    await terminal.sees('A new conversation');
    terminal.presses('Mend', KEYS.newLine, 'the file', KEYS.enter);

    await terminal.sees(/│ 120\n.*▸ Mend it.*Working/s);
    expect(terminal.text()).toMatch(/✓ Edit a.txt\n {2}│ − two\n {2}│ \+ deux/);
    expect(terminal.cellOf('First a plan.').isDim()).toBeTruthy();
    await terminal.enters('In French');
    await terminal.sees('❯ In French');
    await letGo('go');
    await terminal.sees('It is mended');
    expect(terminal.cellOf('mended').isBold()).toBeTruthy();
    rest.resolve('');
    await terminal.sees(/see this \(https:\/\/example.com\)\.\n\n✓ Done in/);

    expect(stack.sent('user')).toEqual(['Mend\nthe file', 'In French']);
    expect(terminal.text().match(/It is mended/g)).toHaveLength(1);
    expect(terminal.raw).not.toContain('\x1b]2;');
    // Nor did it clear the screen itself, which would lose what the shell had printed.
    expect(terminal.raw).not.toContain('\x1b[2J');

    expect(terminal.text()).not.toContain('│ 101');
    terminal.presses(KEYS.ctrlO);
    await terminal.sees('│ 101');
    terminal.presses(KEYS.ctrlD);
    expect(await terminal.exited).toBe(0);
    const id = (await latestTask()).conversation_id.slice(0, 8);
    expect(terminal.text()).toMatch(
      new RegExp(`✓ Done in .*\\nChanged: a.txt · go\\n+Continue with: holdfast -c ${id}$`),
    );

    const again = open(['-c']);
    await again.sees(new RegExp(`❯ 1\\. Mend.*${id}`));
    again.presses(KEYS.enter);
    await again.sees(/\+ deux.*It is mended/s);
    again.presses(KEYS.up);
    await again.sees('─\n In French\n─');
  });

  test('in 40 columns and with NO_COLOR: approvals, questions, children, a retry, and Ctrl-C', async () => {
    const child = held(says('Counted.'));
    const script = [
      run('touch a-file-with-a-name-much-longer-than-the-terminal-is-wide'),
      calls('ask_user', { question: 'Which one?', options: ['The red one', 'The blue one'] }),
      calls('spawn_sub_agents', { tasks: [{ task: 'Count 羊' }] }),
      calls('wait_sub_agents'),
      fails(401),
      run('sleep 600'),
    ];
    stack.model.script = ({ system }) => (system.includes('You are a sub-agent') ? child : script.shift());
    const terminal = open(undefined, { columns: 40, env: { NO_COLOR: '1' } });
    await terminal.sees('A new conversation');
    await terminal.enters('Go');

    await terminal.sees('3. Deny');
    terminal.presses(KEYS.enter, KEYS.down, KEYS.down, KEYS.down, KEYS.enter);
    await terminal.sees('Denied by Owner.');
    await terminal.sees('2. The blue one');
    await terminal.enters('2');
    await terminal.sees('▸ Count 羊');
    await until('the parent waits', () => script.length === 2);
    child.release();
    await terminal.sees(/ · not run.*Failed after.*1 sub-agent\s+1\. Retry/s);
    await terminal.enters('1');
    await terminal.sees('▸ $ sleep 600');
    terminal.presses(KEYS.ctrlC);
    await terminal.sees(/⏹ \$ sleep 600 · cut off.*Stopped after \d+ s · 1 command\n/s);

    expect((await latestTask()).state).toBe('stopped');
    expect(stack.sent('user')).toContain('The blue one');
    const styles = terminal.raw.split('\x1b[').map((sequence) => /^[\d;]+(?=m)/.exec(sequence)?.[0]);
    expect(new Set(styles.filter(Boolean))).toEqual(new Set(['0']));
    terminal.presses(KEYS.ctrlC);
    await until('it gives a hint', () => terminal.raw.includes('Ctrl-C again leaves.'));
    // On a slow machine the hint has lapsed by now.
    terminal.presses(KEYS.ctrlC, KEYS.ctrlC);
    expect(await terminal.exited).toBe(0);
  });

  test('/undo shows what a task did to the folder, and takes it back', async () => {
    const cwd = mkdtempSync(join(folder, 'project-'));
    writeFileSync(join(cwd, 'notes'), 'mine');
    stack.model.plays(run('mv notes moved'), says('Moved.'));
    const terminal = open([], { cwd });
    await terminal.sees('A new conversation');
    await terminal.enters('Move it');
    await terminal.sees('Done in');

    await terminal.enters('/undo');
    await terminal.sees(/deleted +notes.*new +moved.*2\. Yes, and delete the new files/s);
    expect(readdirSync(cwd)).toEqual(['moved']);
    await terminal.enters('2');
    await terminal.sees('Undone.');
    expect([readdirSync(cwd), readFileSync(join(cwd, 'notes'), 'utf8')]).toEqual([['notes'], 'mine']);

    await terminal.enters('/sandbox');
    await terminal.sees('The project stays as it is.');
  });

  test("has the service's commands and its own", async () => {
    stack.model.script = () => says('Looks good.');
    const terminal = open();
    await terminal.sees('A new conversation');
    for (const name of ['plain-one', 'plain-two', 'plain\x1b]2;owned\x07']) writeFileSync(join(folder, name), '');
    terminal.presses('./plain\t');
    await terminal.sees('plain-two');
    expect(terminal.raw).not.toContain('\x1b]2;');
    terminal.presses(KEYS.ctrlC);
    await terminal.loses('plain');
    terminal.presses('/rev');
    await terminal.sees(/review +Review a diff/);
    terminal.presses(KEYS.enter);
    await terminal.sees('Looks good.');
    expect(stack.sent('user').join()).toContain('Flag bugs first.');

    for (const [command, reply] of [
      ['/cost', 'This chat in all'],
      ['/skills', '/review: Review a diff'],
      ['/help', /\/compact .*Ctrl-O/s],
      ['/save talk.md', `Saved ${folder}/talk.md`],
      ['/save talk.md', 'exists already'],
      ['/init', 'Write AGENTS.md at the top'],
      ['/mode', '2. Plain chat'],
      ['2', '· no tools ·'],
      ['/undo', 'works on no folder of yours'],
      ['/nonsense', 'There is no command /nonsense.'],
      ['/clear', 'Delete this conversation for good'],
    ]) {
      await terminal.enters(command);
      await terminal.sees(reply);
    }
    expect(readFileSync(join(folder, 'talk.md'), 'utf8')).toBe('## Owner\n\n/review\n\n## Holdfast\n\nLooks good.\n');

    const { conversation_id: id } = await latestTask();
    await terminal.enters('1');
    await until(
      'it is deleted',
      async () => (await stack.service.sql('select from conversations where id = $1', id)).length === 0,
    );
    await terminal.loses('· no tools ·');
    await terminal.enters('/exit');
    expect(await terminal.exited).toBe(0);
  });
});

describe("the address in a home's holder.json", () => {
  function homeWith(api, home = mkdtempSync(join(folder, 'home-'))) {
    writeFileSync(join(home, 'holder.json'), JSON.stringify({ pid: stack.service.pid, command: 'serve', api }));
    return home;
  }

  test('counts for nothing once another Holdfast listens there, or while the service restarts', async () => {
    await expect(reachService(homeWith({ ...stack.service.api, token: 'old' }))).rejects.toThrow(
      'No service is running',
    );

    const home = homeWith(stack.service.api);
    const { client } = await reachService(home);
    homeWith(undefined, home);
    await expect(client.call('GET /session')).rejects.toThrow('No service is running');
  });

  test('finds no service by a damaged record, or where another program answers', async ({ onTestFinished }) => {
    const other = createServer((_, reply) => reply.end('null'));
    onTestFinished(() => void other.close());
    await once(other.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${other.address().port}`;

    const home = homeWith({ url, token: 'any' });
    await expect(reachService(home)).rejects.toThrow('No service is running');
    writeFileSync(join(home, 'holder.json'), '{"pid');
    await expect(reachService(home)).rejects.toThrow('No service is running');
    expect(await shell(`holdfast status --url ${url} --token hf_any-token-will-do-here`)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`No Holdfast answers at ${url}.`),
    });
  });

  test('lets status and the doctor say what fails while the database is away', async ({ onTestFinished }) => {
    const health = { ok: false, checks: { postgres: { ok: false, cause: 'It does not answer.' } } };
    const ailing = createServer(({ url }, reply) =>
      reply.writeHead(503).end(url === '/health' ? JSON.stringify(health) : ''),
    );
    onTestFinished(() => void ailing.close());
    await once(ailing.listen(0, '127.0.0.1'), 'listening');

    const home = homeWith({ url: `http://127.0.0.1:${ailing.address().port}`, token: 'any' });
    expect(await shell('holdfast status', { HOLDFAST_HOME: home })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Failing  postgres: It does not answer.'),
    });

    const away = { DATABASE_URL: `postgres:///?host=${home}`, SANDBOX_BACKEND: 'broker', SANDBOXD_SOCKET: `${home}/s` };
    expect((await shell('holdfast doctor', { HOLDFAST_HOME: home, ...away })).stdout).toMatch(
      /✗ Service +It does not answer.*✗ Sandbox +The sandbox broker cannot be reached/s,
    );
  });
});

describe('a task goes on without its terminal', () => {
  test('that was killed, and is attached to', async () => {
    stack.model.plays(run(`echo begun >> ledger; cat ledger; ${awaitFile('go')}`), says('All done.'));
    const first = open();
    await first.sees('A new conversation');
    await first.enters('A long job');
    await first.sees('│ begun');
    first.close();
    await first.exited;

    const second = open(['attach']);
    await second.sees(/❯ A long job.*▸ \$ echo begun.*│ begun.*Working/s);
    await letGo('go');
    await second.sees('All done.');
    expect(stack.sent('tool')).toEqual(['begun\n[Exit code 0.]']);
  });

  test('with --detach, and is listed', async () => {
    const reply = held(says('Ready.'));
    stack.model.plays(reply);
    const id = (await shell('holdfast --no-project --detach "Brew some tea"')).stdout.trim();
    await reply.reached;
    expect((await shell('holdfast sessions tea')).stdout).toMatch(
      new RegExp(`^ID .*\\n${id.slice(0, 8)}  running  just now  terminal  Owner +Brew some tea\\n$`),
    );

    reply.release();
    await ends('done');
    expect(await shell(`holdfast attach ${id.slice(0, 6)}`)).toEqual({ code: 0, stdout: 'Ready.\n', stderr: '' });
  });

  test('when it was begun in Telegram', async () => {
    stack.model.plays(run('touch report'), says('Filed.'), says('Welcome.'));
    stack.user.says('File the report');
    await stack.user.sees('May I run');

    const terminal = open(['attach']);
    await terminal.sees(/File the report · telegram.*1\. Allow once/s);
    await terminal.enters('1');
    await terminal.sees('Filed.');
    await terminal.enters('Thanks');
    await terminal.sees('Welcome.');
    expect((await stack.user.settled()).slice(-3)).toEqual(['Filed.', 'Owner, in a terminal:\nThanks', 'Welcome.']);
  });
});
