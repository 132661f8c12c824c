import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { localSandbox } from '../../../tests/sandbox/local.ts';
import { signal } from '../../../tests/sandbox/open.ts';
import { fileTools } from './index.ts';

async function withFiles(contents = {}) {
  const { workspace, run, files, home } = localSandbox();
  for (const [path, content] of Object.entries(contents)) {
    await workspace.write(path, ReadableStream.from([Buffer.from(content)]));
  }
  function call(name, args) {
    const tool = fileTools.find((tool) => tool.name === name);
    return tool.run(tool.input.parse(args), { workspace, signal });
  }
  return { call, run, home, bytesOf: (path) => readFileSync(join(files, path)) };
}

const failed = (text) => ({ ok: false, text: expect.stringContaining(text) });

describe('read_file', () => {
  test('gives back what write_file wrote', async () => {
    const { call } = await withFiles();
    expect(await call('write_file', { path: 'a/b.txt', content: 'héllo\n' })).toBe('Wrote 7 bytes to a/b.txt.');
    expect(await call('read_file', { path: '/workspace/a/b.txt' })).toBe('héllo\n');
  });

  test("write_file keeps a file's line ends and mode, and read_file can number its lines", async () => {
    const { call, run, bytesOf } = await withFiles({ 'a.csv': 'one\r\n' });
    await run('chmod 750 a.csv');
    await call('write_file', { path: 'a.csv', content: 'a;1\n\nb;2\n' });
    expect([String(bytesOf('a.csv')), (await run('stat -c %a a.csv')).output]).toEqual(['a;1\r\n\r\nb;2\r\n', '750\n']);
    expect(await call('read_file', { path: 'a.csv', offset: 2, line_numbers: true })).toBe('2\t\n3\tb;2\n');
  });

  test('gives a range of lines and says where the rest is', async () => {
    const { call } = await withFiles({ file: '\uFEFFone\r\ntwo\r\nthree', empty: '' });
    const read = (range) => call('read_file', { path: 'file', ...range });

    expect(await read({ offset: 0 })).toBe('one\ntwo\nthree');
    expect(await read({ offset: 2, limit: 1 })).toBe('two\n[Lines 2-2. More follows at offset 3.]');
    expect(await read({ offset: 2, limit: 2 })).toBe('two\nthree');
    expect(await read({ offset: 4 })).toBe('[The file has only 3 lines.]');
    expect(await call('read_file', { path: 'empty' })).toBe('[The file is empty.]');
  });

  test('a file whose lines end in CR alone has lines, but a progress bar in a log makes none', async () => {
    const { call, bytesOf } = await withFiles({ file: `${'a line\r'.repeat(30_000)}last\r`, log: '1%\r99%\ndone\n' });

    expect(await call('read_file', { path: 'file', offset: 30_000 })).toBe('a line\nlast\n');
    expect(await call('read_file', { path: 'log', line_numbers: true })).toBe('1\t1%\r99%\n2\tdone\n');
    await call('write_file', { path: 'file', content: 'a\nb\n' });
    await call('write_file', { path: 'log', content: 'a\nb\n' });
    expect([String(bytesOf('file')), String(bytesOf('log'))]).toEqual(['a\rb\r', 'a\nb\n']);
  });

  test('pages through a long file with nothing lost', async () => {
    const content = Array.from({ length: 3000 }, (_, index) => `${index} ${'é😀'.repeat(index % 20)}\n`).join('');
    const { call } = await withFiles({ file: content });

    let whole = '';
    for (let offset = 1; offset; ) {
      const page = await call('read_file', { path: 'file', offset });
      expect(page.length).toBeLessThan(30_000);
      const note = /\[Lines .* offset (\d+)\.\]$/.exec(page);
      whole += page.slice(0, note?.index);
      offset = Number(note?.[1]);
    }
    expect(whole).toBe(content);
  });

  test('cuts a huge line, and can pass over it', async () => {
    const { call, run } = await withFiles();
    await run(String.raw`{ head -c 60M /dev/zero | tr '\0' x; printf '\nend\n'; } >file`);

    expect(await call('read_file', { path: 'file' })).toMatch(/^x{28000}…\n\[Line 1 is cut here.* offset 2\.\]$/);
    expect(await call('read_file', { path: 'file', offset: 2 })).toBe('end\n');
  });

  test('refuses what is not text, or not in the workspace', async () => {
    const { call, run, home } = await withFiles({ image: [0x89, 0x50, 0, 0] });
    await run(`mkfifo fifo; ln -s ${home}/jobs link`);

    expect(await call('read_file', { path: 'image' })).toEqual(failed('binary'));
    await expect(call('read_file', { path: 'fifo' })).rejects.toThrow('not a regular file');
    await expect(call('read_file', { path: '../../.env' })).rejects.toThrow('outside the workspace');
    await expect(call('read_file', { path: 'link' })).rejects.toThrow('outside the workspace');
  });
});

describe('apply_file_edit', () => {
  test.each([
    ['plain text, literally', 'a.c abc\n', 'a.c', '$& é', '$& é abc\n'],
    ['a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
    ['the last line of a CRLF file', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['an LF file, from CRLF text', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
    ['mixed line ends', 'a\nb\r\nc\nd\r\n', '\nc\n', '\n', 'a\nb\r\nd\r\n'],
    ['a CR file', 'a\rb\rc\r', 'a\nb', 'x\ny\nz', 'x\ry\rz\rc\r'],
    ['a CR file, from text with CR', 'a\rb\rc\r', 'a\rb', 'x\ry', 'x\ry\rc\r'],
    ['a CR within a line', 'a\rb\nc\n', 'a\rb', 'x\ry\nz', 'x\ry\nz\nc\n'],
    ['a file with a BOM', '\uFEFFnaïve\n', 'naïve', 'wise', '\uFEFFwise\n'],
    ['UTF-8 with a stray byte', [...Buffer.from('Привет a '), 0xff], 'a', 'b', [...Buffer.from('Привет b '), 0xff]],
    ['an empty file', '', '', 'first\n', 'first\n'],
  ])('edits %s and changes no other byte', async (_, before, search, replace, after) => {
    const { call, bytesOf } = await withFiles({ file: before });
    expect(await call('apply_file_edit', { path: 'file', search, replace })).toMatch(/^Made 1 replacement in file\.\n/);
    expect(bytesOf('file')).toEqual(Buffer.from(after));
  });

  test('changes nothing unless the count is as expected', async () => {
    const { call, bytesOf } = await withFiles({ file: 'a\r\na\r\n' });
    const edit = (args) => call('apply_file_edit', { path: 'file', search: 'a', replace: 'aa', ...args });

    await expect(edit({})).rejects.toThrow('2 times, not 1: at line 1, 2.');
    await expect(edit({ search: 'b' })).rejects.toThrow('is not there');
    await expect(edit({ search: '' })).rejects.toThrow('may be empty only');
    expect(await edit({ expected_replacements: 2 })).toContain('Made 2 replacements in file.');
    expect(String(bytesOf('file'))).toBe('aa\r\naa\r\n');
  });

  test('makes several edits or none, shows the lines, and knows an edit that is made', async () => {
    const before = 'import os\n\ndef greet(name):\n\tprint("Hello", name)\n';
    const { call, bytesOf } = await withFiles({ file: before });
    const edit = (...edits) => call('apply_file_edit', { path: 'file', edits }).catch(({ message }) => message);
    const adding = { search: 'import os\n', replace: 'import os\nimport re\n' };
    const loose = { search: "    print('Hello', name)", replace: "    if name:\n        print('Hi', name)" };

    expect(await edit(adding, { search: 'def great(name):', replace: 'def hail(name):' })).toBe(
      'Nothing was changed, because of edit 2. The search text is not there. The nearest lines are:\n2\timport re\n3\t\n4\tdef greet(name):\n5\t\tprint("Hello", name)',
    );
    expect(String(bytesOf('file'))).toBe(before);
    expect((await edit(adding, loose)).split('\n')).toEqual([
      'Made 2 replacements in file.',
      ...[' 1\timport os', '+2\timport re', ' 3\t', ' 4\tdef greet(name):', '-\t\tprint("Hello", name)'],
      ...['+5\t\tif name:', '+6\t\t\tprint("Hi", name)'],
    ]);
    for (const again of [adding, loose]) expect(await edit(again)).toContain('seems to be made already');
  });

  test('refuses binary and huge files', async () => {
    const { call, run } = await withFiles({ binary: 'a\0' });
    await run('truncate -s 5G huge');
    expect(await call('apply_file_edit', { path: 'binary', search: 'a', replace: 'b' })).toEqual(failed('binary'));
    expect(await call('apply_file_edit', { path: 'huge', search: 'a', replace: 'b' })).toEqual(failed('than 10 MB'));
  });
});

describe.each(['Windows-1251', 'UTF-16LE', 'UTF-16BE'])('a file in %s', (encoding) => {
  const saved = (text) => iconv.encode(text, encoding, { addBOM: true });
  const note = `[The file is ${encoding.startsWith('UTF') ? '' : 'probably '}in ${encoding}.]\n`;

  test('is read, searched and edited, and stays in it', async () => {
    const { call, bytesOf } = await withFiles({
      'a.txt': saved('Договор аренды\r\nСрок: 1 год\r\n'),
      'b.txt': 'Срок вышел\n',
    });
    const found = async (pattern) => (await call('grep', { pattern })).split('\n').filter((line) => line[0] !== '[');

    expect(await call('read_file', { path: 'a.txt' })).toBe(`${note}Договор аренды\nСрок: 1 год\n`);
    expect((await found('(?i)срок')).sort()).toEqual(['a.txt:2:Срок: 1 год', 'b.txt:1:Срок вышел']);
    expect(await found('^\\w+: 1 ...$')).toEqual(['a.txt:2:Срок: 1 год']);
    expect(await found(': 1')).toEqual(['a.txt:2:Срок: 1 год']);
    expect(await call('apply_file_edit', { path: 'a.txt', search: '1 год', replace: '2 года\nс мая' })).toContain(note);
    expect(bytesOf('a.txt')).toEqual(saved('Договор аренды\r\nСрок: 2 года\r\nс мая\r\n'));
  });
});

test('an edit that the encoding cannot hold is refused with the letter', async () => {
  const before = iconv.encode('Город: Москва\n', 'windows-1251');
  const { call, bytesOf } = await withFiles({ file: before });
  await expect(call('apply_file_edit', { path: 'file', search: 'Москва', replace: 'Köln' })).rejects.toThrow(
    'Nothing was changed: the file is in Windows-1251, which has no "ö".',
  );
  expect(bytesOf('file')).toEqual(before);
});

test('a name that is retyped slightly wrong gets the near match', async () => {
  const { call } = await withFiles({ 'Shots/at 9\u202fAM.txt': '', 'cafe\u0301.txt': '', 'a.txt': '' });
  const hint = (name, path) =>
    call(name, { path, pattern: 'x' }).catch(({ message }) => /Did you mean (.*)\?/.exec(message)?.[1]);

  expect(await hint('read_file', 'shots/at 9 am.txt')).toBe(String.raw`"Shots/at 9\u202fAM.txt"`);
  expect(await hint('grep', '/workspace/caf\u00e9.txt')).toBe(String.raw`"cafe\u0301.txt"`);
  expect(await hint('list_files', 'Shot')).toBeUndefined();
  expect(await hint('list_files', 'SHOTS')).toBe('"Shots"');
  expect(await hint('read_file', 'budget.txt')).toBeUndefined();
});

describe('searching', () => {
  const project = {
    '-rf.txt': '--force\n',
    '.env': 'needle=1\n',
    'a[1]/data.bin': 'needle\0',
    'node_modules/dep/index.ts': 'needle\n',
    'src/deep/b.ts': 'hay\r\nneedle\r\n',
    'src/a.ts': 'Needle\n',
  };

  test('list_files shows one folder', async () => {
    const { call, run } = await withFiles(project);
    await run('mkfifo src/fifo; ln -s a.ts src/link; mkdir empty');

    expect(await call('list_files', {})).toBe('-rf.txt (8 B)\n.env (9 B)\na[1]/\nempty/\nnode_modules/\nsrc/');
    expect(await call('list_files', { path: 'src/' })).toBe('a.ts (7 B)\ndeep/\nfifo (special file)\nlink -> a.ts');
    expect(await call('list_files', { path: 'a[1]' })).toBe('data.bin (7 B)');
    expect(await call('list_files', { path: '-rf.txt' })).toBe('-rf.txt (8 B)');
    expect(await call('list_files', { path: 'empty' })).toBe('The folder is empty.');
    await expect(call('list_files', { path: 'missing' })).rejects.toThrow('There is no ./missing');
    await expect(call('list_files', { path: '/etc' })).rejects.toThrow('outside the workspace');
  });

  test('glob finds names, and skips installed packages unless asked', async () => {
    const { call } = await withFiles(project);
    const glob = (pattern) => call('glob', { pattern });

    expect(await glob('*.ts')).toBe('src/a.ts\nsrc/deep/b.ts');
    expect(await glob('**/*.{ts,txt}')).toBe('-rf.txt\nsrc/a.ts\nsrc/deep/b.ts');
    expect(await glob('/workspace/src/*.ts')).toBe('src/a.ts');
    expect(await glob('node_modules/**')).toBe('node_modules/dep/index.ts');
    expect(await glob('-rf*')).toBe('-rf.txt');
    expect(await glob('!*.ts')).toBe('No file matches.');
    await expect(glob('a{b')).rejects.toThrow('unclosed');
  });

  test('grep finds lines in text files', async () => {
    const { call, run } = await withFiles(project);
    await run('mkfifo fifo');
    const grep = (pattern, path) => call('grep', { pattern, path });

    expect(await grep('needle')).toBe('.env:1:needle=1\nsrc/deep/b.ts:2:needle');
    expect(await grep('(?i)^needle$', 'src')).toBe('src/a.ts:1:Needle\nsrc/deep/b.ts:2:needle');
    expect(await grep('needle', 'node_modules')).toBe('node_modules/dep/index.ts:1:needle');
    expect(await grep('--force', '-rf.txt')).toBe('-rf.txt:1:--force');
    expect(await call('grep', { pattern: 'needle', glob: '*.ts', context: 1 })).toBe(
      'src/deep/b.ts-1-hay\nsrc/deep/b.ts:2:needle',
    );
    expect(await call('grep', { pattern: 'needle', names_only: true })).toBe('.env\nsrc/deep/b.ts');
    expect(await call('grep', { pattern: 'n(.', literal: true })).toBe('No matches.');
    expect(await grep('absent')).toBe('No matches.');
    await expect(grep('(')).rejects.toThrow('unclosed group');
    await expect(grep('x', 'fifo')).rejects.toThrow('neither a file nor a folder');
  });

  test('grep says that it does not look into documents', async () => {
    const { call } = await withFiles({ 'a/Lease.DOCX': 'PK\x03\x04\0' });
    expect(await call('grep', { pattern: 'pets' })).toMatch(/^No matches\.\n.*a\/Lease\.DOCX.*read_file/);
  });

  test('an empty workspace has no matches', async () => {
    const { call } = await withFiles();
    expect(await call('grep', { pattern: 'x' })).toBe('No matches.');
    expect(await call('glob', { pattern: '*' })).toBe('No file matches.');
  });

  test('long results and long lines are cut, and say so', async () => {
    const { call, run } = await withFiles({ wide: `${'x'.repeat(100_000)}\n` });
    await run('seq 1000000 >numbers; mkdir many; cd many; touch $(seq 600)');

    expect(await call('grep', { pattern: '1', path: 'numbers' })).toMatch(/\n\[500 of more than \d+ shown\. Narrow/);
    expect(await call('list_files', { path: 'many' })).toMatch(/\n\[500 of 600 shown\./);
    expect(await call('grep', { pattern: 'x', path: 'wide' })).toMatch(/^wide:1:x{400} \[\.\.\. .*\]$/);
  });
});
