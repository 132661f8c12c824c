import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import type { Look } from '../../contracts/look.ts';
import { messageOfProblem, Problem } from '../../contracts/problem.ts';
import type { CallResult } from '../../contracts/transcript.ts';
import { hostName } from '../../network/reach.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { excerpt } from '../../text/markdown.ts';
import { fits } from '../../text/wildcards.ts';
import { HostsToAsk } from '../hosts.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool, type Family, failure, type Tool, type ToolContext, withNotes } from '../tool.ts';
import { notesOnBarred } from '../web/bounds.ts';
import { hostsOf } from '../web/urls.ts';
import { Action, describeStep, MAX_STEP_MS, MAX_STEPS, perform, RESULT_CHARS, type Step, stepsOf } from './actions.ts';
import { type Browsers, LOST } from './browsers.ts';
import { extractFromDom, extractFromNetwork, outline, reasonIn } from './reading.ts';
import type { Session } from './session.ts';

const GLANCE_CHARS = 6000;
const STEP_MS = 30_000;
/** Beyond the time that a call may take by its arguments, after which the page is taken to hang. */
const PATIENCE_MS = 40_000;

type Found = string | CallResult;

/** Runs `work` on a browser, and turns whatever goes wrong into something that the model can act on. */
async function attempt(
  session: Session,
  signal: AbortSignal,
  work: (limited: AbortSignal) => Promise<Found>,
  allowedMs = 0,
): Promise<Found> {
  const deadline = AbortSignal.timeout(allowedMs + PATIENCE_MS);
  const limited = AbortSignal.any([signal, deadline]);
  try {
    // Playwright waits for ever on a page whose script never yields.
    return await unlessAborted(limited, () => work(limited));
  } catch (error) {
    signal.throwIfAborted();
    if (!session.isAlive) return failure(LOST);
    if (deadline.aborted) return failure('The page does not respond. Use close_tab, or browser_close and start again.');
    if (error instanceof Problem || error instanceof SandboxError) return failure(error.message);
    return failure(asOutsideData([reasonIn(error), ...session.takeNews()].join('\n')));
  }
}

function act(session: Session, steps: Step[], timeoutMs: number, signal: AbortSignal): Promise<Found> {
  let done = 0;

  async function work(limited: AbortSignal): Promise<string> {
    const read: string[] = [];
    for (const step of steps) {
      limited.throwIfAborted();
      const value = await perform(session, step, timeoutMs);
      if (value !== undefined) read.push(value);
      done++;
    }
    const values = read.length > 0 ? `${excerpt(read.join('\n'), 0, RESULT_CHARS - GLANCE_CHARS)}\n\n` : '';
    return asOutsideData(values + (await outline(session, { maxChars: GLANCE_CHARS }, limited)));
  }

  const allowedMs = steps.reduce((sum, step) => sum + (step.kind === 'wait' ? step.ms : timeoutMs), 0);
  return attempt(session, signal, work, allowedMs).then((found) =>
    typeof found === 'string' || done === 0
      ? found
      : failure(`${done} of ${steps.length} steps were done.\n${found.text}`),
  );
}

const hostsIn = (action: z.infer<typeof Action>) =>
  stepsOf(action).flatMap((step) => ('url' in step ? hostsOf(step.url) : []));

const browsing = (verb: string): Look => ({ icon: 'monitor', verb, noun: 'browser step', shownAs: 'screen' });
const sendingNothing = (verb: string): Look => ({ ...browsing(verb), sends: false });

export function browserFamily({ browsers, settings }: { browsers: Browsers; settings(): WebSettings }): Family {
  /** Those that the user has not yet allowed to the task's browser. */
  function newTo(taskId: string, hosts: string[]): string[] {
    return hosts.filter((host) => !browsers.approvedIn(taskId).some((approved) => fits(approved, hostName(host))));
  }

  /** The one way to the task's browser, which is first held to the call's reach. */
  async function inBrowser(
    { call, reach, signal }: ToolContext,
    work: (session: Session) => Promise<Found>,
    hosts: string[] = [],
  ): Promise<Found> {
    const session = await browsers.of(call.taskId);
    await session.confine(reach, hosts, signal);
    const found = await work(session);
    // What was done must be told even if a sidecar has gone since.
    const notes = await session.takeBarred(signal).then(
      (barred) => notesOnBarred(barred, 'browser_execute'),
      (error) => [messageOfProblem(error)],
    );
    return withNotes(found, notes);
  }

  const onPage = (context: ToolContext, work: (session: Session, limited: AbortSignal) => Promise<Found>) =>
    inBrowser(context, (session) => attempt(session, context.signal, (limited) => work(session, limited)));

  const start = defineTool({
    name: 'browser_start',
    look: sendingNothing('Open the browser'),
    description:
      "Open this task's browser, for pages that need clicks or forms. It starts with no cookies, and closes with the task.",
    effect: 'idempotent',
    input: z.object({
      start_url: z.string().min(1).optional(),
      locale: z.string().optional(),
      timezone: z.string().optional(),
      hosts: HostsToAsk,
    }),
    subject: ({ start_url }) => start_url ?? '',
    touches: ({ start_url }) => ({ hosts: hostsOf(start_url) }),
    reaches: ({ start_url, hosts = [] }, { taskId }) => newTo(taskId, [...hostsOf(start_url), ...hosts]),
    async run({ start_url: url, locale, timezone, hosts = [] }, context) {
      await browsers.start(context.call.taskId, { locale, timezoneId: timezone });
      const visit = async (session: Session) =>
        url ? act(session, [{ kind: 'navigate', url }], STEP_MS, context.signal) : 'The browser is open.';
      return inBrowser(context, visit, [...hostsOf(url), ...hosts]);
    },
  });

  const observe = defineTool({
    name: 'browser_observe',
    look: browsing('Look at the page'),
    description:
      "See the browser's current tab: a screenshot, and an outline whose refs, such as e12, serve as selectors.",
    effect: 'read',
    input: z.object({ screenshot: z.boolean().default(true), offset: z.int().min(0).optional() }),
    run({ screenshot, offset }, context) {
      return onPage(context, async (session, limited) => {
        const text = asOutsideData(await outline(session, { offset, maxChars: RESULT_CHARS }, limited));
        if (!screenshot) return text;
        const image = await (await session.page()).screenshot({ type: 'jpeg', quality: 70 });
        return { ok: true, text, images: [{ mediaType: 'image/jpeg', base64: image.toString('base64') }] };
      });
    },
  });

  const execute = defineTool({
    name: 'browser_execute',
    look: browsing('Browse'),
    description:
      'Act in the browser, and get the outline of the page afterwards. A selector is a ref from the latest outline (e12), CSS, or text=Words. A script is several steps, and stops at the first that fails.',
    effect: 'once',
    // Past the longest script's own deadline, which tells how many steps were done.
    timeoutMs: MAX_STEPS * MAX_STEP_MS + 2 * PATIENCE_MS,
    input: z.object({ action: Action, timeout_ms: z.int().min(1).max(MAX_STEP_MS).default(15_000), hosts: HostsToAsk }),
    subject: ({ action }) => stepsOf(action).map(describeStep).join(', '),
    touches: ({ action }) => ({ hosts: hostsIn(action) }),
    reaches: ({ action, hosts = [] }, { taskId }) => newTo(taskId, [...hostsIn(action), ...hosts]),
    run({ action, timeout_ms, hosts = [] }, context) {
      const work = (session: Session) => act(session, stepsOf(action), timeout_ms, context.signal);
      return inBrowser(context, work, [...hostsIn(action), ...hosts]);
    },
  });

  const extract = defineTool({
    name: 'browser_extract',
    look: browsing('Extract'),
    description:
      'Get data from the browser as JSON lines. From the dom: the text or an attribute of each match of selector, or fields within each, such as {"name": "h2", "link": "a@href"}. From the network: recent responses, with their bodies where those are data.',
    effect: 'read',
    input: z.object({
      source: z.enum(['dom', 'network']).default('dom'),
      selector: z.string().default('body'),
      attribute: z.string().optional(),
      fields: z.record(z.string(), z.string()).optional(),
      url_pattern: z.string().optional().describe('Part of the URL.'),
      method: z.string().optional(),
      status_code: z.int().min(100).optional(),
      limit: z.int().min(1).max(100).default(100),
    }),
    subject: ({ source, selector, url_pattern }) => (source === 'dom' ? selector : (url_pattern ?? source)),
    run(query, context) {
      return onPage(context, async (session) => {
        const found = await (query.source === 'dom' ? extractFromDom : extractFromNetwork)(session, query);
        if (found.length === 0) return 'Nothing matches.';
        const lines = found.map((item) => JSON.stringify(item)).join('\n');
        const cut = lines.length > RESULT_CHARS ? '\n[The rest is left out. Ask for less.]' : '';
        return asOutsideData(excerpt(lines, 0, RESULT_CHARS)) + cut;
      });
    },
  });

  const debug = defineTool({
    name: 'browser_debug',
    look: browsing("Read the browser's logs"),
    description: "Read the browser's latest console messages, errors and requests.",
    effect: 'read',
    input: z.object({
      include_console: z.boolean().default(true),
      include_network: z.boolean().default(true),
      limit: z.int().min(1).max(200).default(25),
    }),
    run({ include_console, include_network, limit }, context) {
      return onPage(context, async (session) => {
        const requests = session.network.map(
          ({ method, url, outcome }) => `${method} ${excerpt(url, 0, 300)} ${outcome}`,
        );
        const lines = [
          ...(include_console ? ['Console:', ...session.console.slice(-limit)] : []),
          ...(include_network ? ['Network:', ...requests.slice(-limit)] : []),
        ];
        return asOutsideData(lines.join('\n'));
      });
    },
  });

  const saveScreenshot = defineTool({
    name: 'browser_save_screenshot',
    look: sendingNothing('Save the screen as'),
    description: "Save a picture of the browser's current tab in the workspace, as PNG or JPEG.",
    effect: 'idempotent',
    input: z.object({ path: z.string().min(1).default('screenshot.png'), full_page: z.boolean().default(false) }),
    subject: ({ path }) => path,
    touches: ({ path }) => ({ paths: [path] }),
    run({ path, full_page: fullPage }, context) {
      return onPage(context, async (session) => {
        const image = await (await session.page()).screenshot({
          type: /\.jpe?g$/i.test(path) ? 'jpeg' : 'png',
          fullPage,
        });
        await context.workspace.write(path, ReadableStream.from([image]));
        return `Saved ${path}.`;
      });
    },
  });

  const close = defineTool({
    name: 'browser_close',
    look: sendingNothing('Close the browser'),
    description: "Close this task's browser, and forget its cookies.",
    effect: 'idempotent',
    input: z.object({}),
    run: (_, { call }) => browsers.end(call.taskId).then(() => 'The browser is closed.'),
  });

  const tools: Tool[] = [start, observe, execute, extract, debug, saveScreenshot, close];
  const turnedOnBy = 'BROWSER_AGENT_ENABLED=true';
  const available = () => settings().BROWSER_AGENT_ENABLED;
  return {
    name: 'Browser',
    rest: tools.map((tool) => ({
      reaches: () => [],
      ...tool,
      alone: true,
      pinned: true,
      bringsOutside: true,
      available,
      turnedOnBy,
    })),
  };
}
