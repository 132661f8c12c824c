/** `npm run eval`. A low score is a result: it exits with 1 only if it could not run. */
import { join, resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { oneLine } from '../../src/text/markdown.ts';
import { describeCall, dollars } from '../../src/text/wording.ts';
import { startLlamaServer } from '../real/llama-server.ts';
import { attempt } from './attempt.ts';
import { JOBS } from './jobs.ts';
import { startScratch } from './scratch.ts';
import { modelSettings } from './settings.ts';

function positive(text: string) {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('Use a whole number from 1 to 999999.');
  return Number(text);
}

const command = new Command('npm run eval --')
  .addArgument(new Argument('[job...]', 'the jobs to give, or else all').choices(Object.keys(JOBS)))
  .option('--local', 'ask the small model of `npm run test:real`, and not the one in your settings')
  .option('--checkout <folder>', "run that checkout's program, and not this one's")
  .option(
    '--steps <number>',
    'the most steps of a job, failed requests included (default: 20, or 4 with --local)',
    positive,
  )
  .option('--seconds <number>', 'the most time for a job (default: 300, or 1800 with --local)', positive)
  .option('--verbose', 'show calls, results and answers')
  .parse();
const { local, checkout, steps = local ? 4 : 20, seconds = local ? 1800 : 300, verbose } = command.opts();
const names = command.args.length > 0 ? command.args : Object.keys(JOBS);

const ending = new AsyncDisposableStack();
// The service is in a process group of its own, so Ctrl-C alone would leave it running.
const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve(130));
});
const code = await Promise.race([evaluate().then(() => 0, complain), interrupted]);
await ending.disposeAsync();
process.exit(code);

function complain(error: Error) {
  console.error(error.message);
  return 1;
}

async function localSettings() {
  const llama = await startLlamaServer({ windowTokens: 8192 });
  ending.defer(llama.close);
  return { ...llama.settings, AGENT_MODEL_TEMPERATURE: 0, AGENT_MODEL_ROUTES__0__MAX_OUTPUT_TOKENS: 160 };
}

async function evaluate() {
  const settings = local ? await localSettings() : modelSettings();
  const limits = { AGENT_MAX_ITERATIONS: steps, SUB_AGENT_MAX_ITERATIONS: steps };
  // npm runs a script in the package's folder, wherever it was typed.
  const program = checkout ? resolve(process.env.INIT_CWD ?? '', checkout) : join(import.meta.dirname, '../..');
  const { client, folder } = await startScratch(program, { ...settings, ...limits }, ending);

  const [route] = (await client.call('GET /choices')).routes;
  if (!route) throw new Error('No model is set. Run `./holdfast setup`, or add --local.');
  console.log(`${route}, with at most ${steps} steps and ${seconds} s for a job\n`);
  printRow('job', ['steps', 'tokens in', 'cached', 'out', 'cost', 'seconds'], 'result');

  const results = [];
  for (const name of names) {
    const start = performance.now();
    const result = await attempt(JOBS[name], { client, folder, steps, seconds, onUpdate });
    results.push({ ...result, ms: performance.now() - start });
    printRow(name, figures(results.slice(-1)), oneLine(result.verdict, 300));
  }
  const passes = results.filter(({ verdict }) => verdict === 'pass');
  printRow('total', figures(results), `${passes.length} of ${results.length} pass`);
}

function figures(results) {
  const sum = (name: string) => results.reduce((total, result) => total + { ...result, ...result.spending }[name], 0);
  const cost = sum('unpricedRequests') > 0 ? 'unknown' : dollars(sum('costUsd'));
  return [...['steps', 'inputTokens', 'cachedTokens', 'outputTokens'].map(sum), cost, Math.round(sum('ms') / 1000)];
}

function printRow(name: string, cells: unknown[], result: string) {
  console.log(`${name.padEnd(18)}${cells.map((cell) => String(cell).padStart(10)).join('')}  ${result}`);
}

function onUpdate(update) {
  const show = (text: string) => verbose && console.log(`    ${oneLine(text, 300)}`);
  if (update.type === 'call_started') show(`> ${describeCall(update)}`);
  if (update.type === 'call_finished') show(`< ${update.output}`);
  if (update.type === 'retrying') show(`! ${update.cause}`);
  if (update.type === 'message') show(update.text);
}
