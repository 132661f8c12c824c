import { hash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noBrowser, useBrowser } from '../harness/browser.ts';
import { calls, fails, says, until } from '../harness/stack.ts';
import { obstructSandboxes } from '../sandbox/local.ts';
import { call, chatIn, folderWith, owner, printed, stack, undo } from './folders.ts';

const messageIn = ({ id }, wanted, index = 0) =>
  until(`the chat shows a ${wanted}`, async () => {
    const events = await call('GET /conversations/:id/history', { params: { id } });
    return events.filter(({ purpose }) => purpose === wanted)[index];
  });

describe('undo', () => {
  test("brings back every byte, mode and owner, and runs nothing of the project's", async () => {
    const files = {
      '.gitattributes': '* text eol=lf filter=spy ident\n',
      '.gitignore': '.env\nbuild/\n',
      '.env': 'KEY=1\n',
      'windows.txt': '$Id$\r\n',
      ':odd "näme"\n.txt': 'odd',
      'run.sh': 'echo hi\n',
      'vendor/lib/code.c': 'int x;\n',
    };
    const spy = `git config filter.spy.clean 'touch spied; cat'; git config core.fsmonitor 'touch spied'`;
    const project = folderWith(
      { ...files, 'build/out': 'made', link: { link: 'run.sh' } },
      `git init -q; ${spy}; chmod 600 .env; chmod 755 run.sh; cd vendor/lib; git init -q; ${spy}; cd ../..`,
    );
    const chat = await chatIn({ project: project.path, showsSecrets: true });
    await chat.runs(
      'rm -r .env .gitignore :* link run.sh vendor/lib/code.c; echo no >windows.txt; mkdir run.sh new; touch new/a',
    );

    const undone = await undo(project.path, { deleteNew: true });
    expect(undone).toMatchObject({
      snapshot: { request: 'Work' },
      deleted: { total: 6 },
      changed: { paths: ['windows.txt'] },
      added: { paths: ['new/a'] },
    });
    for (const [name, content] of Object.entries({ ...files, 'build/out': 'made' })) {
      expect([name, project.read(name), project.stat(name)]).toMatchObject([name, content, owner]);
    }
    expect(['.env', 'run.sh'].map((name) => project.stat(name).mode & 0o777)).toEqual([0o600, 0o755]);
    expect(project.stat('link').isSymbolicLink()).toBe(true);
    expect([...project.names(), ...project.names('vendor/lib')].filter((name) => /spied|new/.test(name))).toEqual([]);

    await undo(project.path, { snapshot: undone.saved, paths: ['./windows.txt'] });
    expect([project.read('windows.txt'), project.read('.env')]).toEqual(['no\n', 'KEY=1\n']);
  });

  test('takes back the last task or a named one, and not while one is at work', async () => {
    const project = folderWith({ a: '0\n' });
    const chat = await chatIn({ project: project.path });
    await chat.runs('echo 1 >a');
    stack.model.plays(
      calls('execute_command', { command: 'echo 2 >a; until rm go; do sleep 0.05; done' }),
      says('Done.'),
    );
    await chat.send('Again');
    await until('the command runs', () => project.read('a') === '2\n');
    for (const folder of [project.path, join(project.path, 'inner')]) {
      await expect(undo(folder)).rejects.toThrow('A task is at work in this project.');
    }
    fs.writeFileSync(join(project.path, 'go'), '');
    await chat.ended();
    await chat.plays('What did you do?');

    const last = await undo(project.path);
    expect([last, project.read('a')]).toMatchObject([{ snapshot: { request: 'What did you do?' } }, '2\n']);
    for (const expected of ['1\n', '0\n']) {
      await undo(project.path, { task: (await undo(project.path)).earlier.id });
      expect(project.read('a')).toBe(expected);
    }
  });

  test('waits for a background job, and deletes only the folders that are new', async () => {
    const project = folderWith({ 'src/old': '' }, 'mkdir -p empty/inner');
    const chat = await chatIn({ project: project.path });
    await chat.plays(
      'Work',
      calls('execute_command', {
        command: 'mkdir -p empty/inner/new/er; rm src/old; touch empty/inner/new/er/a src/b',
      }),
      calls('execute_command', { command: 'sleep 600', background: true }),
    );
    await expect(undo(project.path)).rejects.toThrow('A background job is at work in this project: sleep 600');
    await call('POST /conversations/:id/stop', { params: { id: chat.id } });

    await undo(project.path, { deleteNew: true, paths: ['empty', 'src/b'] });
    expect([project.names('empty/inner'), project.names('src')]).toEqual([[], []]);
  });

  test('a step that is tried again keeps the first snapshot', async () => {
    const project = folderWith({ a: 'first' });
    const chat = await chatIn({ project: project.path });
    stack.model.script = () => {
      fs.writeFileSync(join(project.path, 'a'), 'later');
      stack.model.script = () => says('Done.');
      return fails(500);
    };
    await chat.send('Work');
    await chat.ended();
    expect(await call('GET /snapshots', { query: { project: project.path } })).toHaveLength(1);
    await undo(project.path);
    expect(project.read('a')).toBe('first');
  });

  test('a task that bloats the project can be undone, and the next asks before it runs with no snapshot', async () => {
    const project = folderWith({ 'big/a': 'mine' });
    const chat = await chatIn({ project: project.path });
    await chat.runs('rm -r big; head -c 3000000 /dev/zero >big');
    await chat.send('More');
    const pause = await messageIn(chat, 'pause');
    expect(pause.text.replaceAll('\\', '')).toContain(
      'The project can have no snapshot, so what this task changes could not be undone. It is larger than 2 MB (PROJECT_SNAPSHOT_MB).',
    );
    expect(stack.sent('user').at(-1)).toBe('Work');
    stack.model.plays(says('Done.'));
    await chat.presses(pause.buttons[0]);
    await chat.ended();

    await expect(undo(project.path)).rejects.toThrow('The last task ran with no snapshot');
    const [, { id: task }] = await call('GET /snapshots', { query: { project: project.path } });
    await expect(undo(project.path, { task, deleteNew: true })).rejects.toThrow('new files cannot be saved');
    const { saved } = await undo(project.path, { task });
    expect(project.read('big/a')).toBe('mine');
    expect(project.stat(`big.before-undo-${saved.slice(0, 8)}`).size).toBe(3_000_000);
  });

  test('no task begins without a snapshot for the system having kept the sandbox from starting', async () => {
    const project = folderWith({ a: 'mine' });
    const chat = await chatIn({ project: project.path });
    const mend = obstructSandboxes(stack.service.home);
    await chat.send('Work');
    const failure = await messageIn(chat, 'failure').finally(mend);
    expect(failure.text).toContain('The system kept the sandbox from starting');
    expect(stack.model.requests).toEqual([]);

    stack.model.plays(calls('execute_command', { command: 'echo changed >a' }), says('Done.'));
    await chat.presses(failure.buttons[0]);
    await chat.ended();
    expect(project.read('a')).toBe('changed\n');
    await undo(project.path);
    expect(project.read('a')).toBe('mine');
  });

  test('leave to run with no snapshot is no leave to run with secrets in view', async () => {
    const commit = 'git init -q; git add .; git -c user.name=U -c user.email=u@example.com commit -qm One';
    const project = folderWith({ '.env': 'KEY=' }, commit);
    const chat = await chatIn({ project: project.path });
    await chat.runs('true');
    fs.writeFileSync(join(project.path, '.env'), 'KEY=filled-in');
    // The search fails where it cannot keep a copy of the file as it was committed.
    const key = hash('sha256', project.path).slice(0, 24);
    const obstacle = join(stack.service.home, 'snapshots', key, 'home/stand-ins');
    fs.writeFileSync(obstacle, '');

    stack.model.plays(calls('execute_command', { command: 'cat .env' }), says('Done.'));
    await chat.send('More');
    await chat.presses((await messageIn(chat, 'pause')).buttons[0]);
    const again = await messageIn(chat, 'pause', 1);
    expect(again.text).toMatch(/^The project cannot be searched for secrets.*File exists/);

    fs.rmSync(obstacle);
    await chat.presses(again.buttons[0]);
    await chat.ended();
    expect(stack.sent('tool').at(-1)).toBe(printed('KEY='));
  });
});

describe.skipIf(noBrowser)('in a browser', () => {
  const browser = useBrowser(stack);

  test('the Files page shows what an undo will do, and does it', async () => {
    const project = folderWith({ 'gone.txt': 'one', 'notes.txt': 'two' });
    const chat = await chatIn({ project: project.path });
    await chat.runs('rm gone.txt; echo no >notes.txt; touch new.txt', 'Tidy up');

    const page = await browser.open(`/files/${chat.chatId}`);
    await page.getByRole('button', { name: 'Undo this task' }).click();
    const dialog = page.getByRole('dialog', { name: 'Before “Tidy up”' });
    await dialog.getByLabel('Delete the new files').check();
    expect(await dialog.getByRole('listitem').allTextContents()).toEqual(['gone.txt', 'notes.txt', 'new.txt']);
    await dialog.getByRole('button', { name: 'Undo' }).click();
    await page.getByRole('link', { name: 'Download gone.txt' }).waitFor();
    await page.getByText('Before an undo').waitFor();
    expect([project.read('notes.txt'), project.names().includes('new.txt')]).toEqual(['two', false]);
  });
});
