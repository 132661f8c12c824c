/** What reading a workbook and a PDF costs, at a usual size and at ten times that. */
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readDocument } from '../../src/tools/documents/read-document.ts';
import { useKit } from '../harness/media.ts';
import { open, signal } from '../sandbox/open.ts';

const RUNS = 3;

useKit('documents');
const home = mkdtempSync(join(tmpdir(), 'holdfast-benchmark-'));
const { sandbox, workspace, run } = open(home, {}, 'documents');

const workbookOf = (rows) => `python3 -c '
import datetime, openpyxl
book = openpyxl.Workbook(write_only=True); sheet = book.create_sheet()
for row in range(${rows}): sheet.append([datetime.date(2026, 1, 1 + row % 28), f"Customer {row}", "Köln", *(row * 1.37 + n for n in range(7))])
book.save("file")'`;
const pdfOf = (pages) =>
  `echo '#for _ in range(${pages}) { pagebreak(weak: true); lorem(500) }' | typst compile --format pdf - file`;

/** The kernel's own count of a reader's peak, with that of the programs that it starts. */
const MEASURED = `import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
open("peak", "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)`;
const measuring = {
  ...workspace,
  inspect: (argv, options) => workspace.inspect(['python3', '-c', MEASURED, ...argv], options),
};

for (const [what, format, make, usual] of [
  ['rows', 'workbook', workbookOf, 10_000],
  ['pages', 'pdf', pdfOf, 100],
]) {
  for (const size of [usual, 10 * usual]) {
    const made = await run(make(size), { timeoutMs: 600_000 });
    if (made.exitCode !== 0) throw new Error(made.output);
    const times = [];
    let text = '';
    for (let each = 0; each < RUNS; each++) {
      const began = performance.now();
      ({ text } = await readDocument(format, 'file', { workspace: measuring, signal }));
      times.push((performance.now() - began) / 1000);
    }
    const inWorkspace = (name) => join(home, 'workspaces/documents', name);
    const megabytes = [statSync(inWorkspace('file')).size, text.length].map((bytes) => (bytes / 1e6).toFixed(1));
    const peakMib = Math.round(readFileSync(inWorkspace('peak'), 'utf8') / 1024);
    const median = times.sort((a, b) => a - b)[RUNS >> 1].toFixed(2);
    console.log(
      `${format} of ${size} ${what} (${megabytes[0]} MB, ${megabytes[1]} MB of text): ${median} s, ${peakMib} MiB`,
    );
  }
}
await sandbox.close();
rmSync(home, { recursive: true });
