import { z } from 'zod';
import { parseUrl } from '../web/urls.ts';
import type { Session } from './session.ts';

export const MAX_STEPS = 20;
export const MAX_STEP_MS = 60_000;
/** What is read is cut to this inside the page, as a page can hold more than the service has memory for. */
export const RESULT_CHARS = 24_000;

function kind<Kind extends string, Shape extends z.ZodRawShape>(name: Kind, shape: Shape) {
  return z.object({ kind: z.literal(name), ...shape });
}

const selector = z.string().min(1);

const Step = z.discriminatedUnion('kind', [
  kind('navigate', { url: z.string() }),
  kind('go_back', {}),
  kind('close_tab', {}),
  kind('click_selector', { selector }),
  kind('click_xy', { x: z.number(), y: z.number() }),
  kind('hover', { selector }),
  kind('fill', { selector, value: z.string() }),
  kind('select_option', { selector, value: z.string() }),
  kind('type_text', { text: z.string() }),
  kind('press', { key: z.string() }),
  kind('scroll', { delta_x: z.number().default(0), delta_y: z.number().default(0) }),
  kind('get_element_value', { selector }),
  kind('execute_javascript', { expression: z.string() }),
  kind('wait', { ms: z.int().min(0).max(MAX_STEP_MS) }),
  kind('wait_for_selector', { selector }),
  kind('wait_for_text', { text: z.string() }),
]);
export type Step = z.infer<typeof Step>;

export const Action = z.discriminatedUnion('kind', [
  ...Step.options,
  kind('script', { steps: z.array(Step).min(1).max(MAX_STEPS) }),
]);

export function stepsOf(action: z.infer<typeof Action>): Step[] {
  return action.kind === 'script' ? action.steps : [action];
}

/** For people watching. What is typed may be a password, and is left out. */
export function describeStep(step: Step): string {
  if ('url' in step) return step.url;
  return 'selector' in step ? `${step.kind} ${step.selector}` : step.kind;
}

/** A ref from the page's outline, such as `e12`, or any selector that Playwright knows. */
export function asSelector(typed: string): string {
  const ref = /^\[?(?:ref=)?((?:f\d+)?e\d+)\]?$/.exec(typed)?.[1];
  return ref ? `aria-ref=${ref}` : typed;
}

/** Returns what the step read, if it reads. */
export async function perform(session: Session, step: Step, timeout: number): Promise<string | undefined> {
  if (step.kind === 'close_tab') return void (await session.closeTab());
  const page = await session.page();
  const element = (typed: string) => page.locator(asSelector(typed));

  switch (step.kind) {
    case 'navigate': {
      const response = await session.navigate(parseUrl(step.url), timeout);
      return response?.ok() === false ? `The server answered ${response.status()}.` : undefined;
    }
    case 'go_back':
      return void (await page.goBack({ timeout, waitUntil: 'commit' }));
    case 'click_selector':
      return void (await element(step.selector).click({ timeout }));
    case 'click_xy':
      return void (await page.mouse.click(step.x, step.y));
    case 'hover':
      return void (await element(step.selector).hover({ timeout }));
    case 'fill':
      return void (await element(step.selector).fill(step.value, { timeout }));
    case 'select_option':
      return void (await element(step.selector).selectOption(step.value, { timeout }));
    case 'type_text':
      return void (await page.keyboard.type(step.text));
    case 'press':
      return void (await page.keyboard.press(step.key));
    case 'scroll':
      return void (await page.mouse.wheel(step.delta_x, step.delta_y));
    case 'get_element_value':
      return element(step.selector).evaluate(
        (found, maxChars) => JSON.stringify(found.value ?? found.textContent).slice(0, maxChars),
        RESULT_CHARS,
        { timeout },
      );
    case 'execute_javascript': {
      const value = `await (0, eval)(${JSON.stringify(step.expression)})`;
      return page.evaluate(`(async () => JSON.stringify(${value})?.slice(0, ${RESULT_CHARS}))()`);
    }
    case 'wait':
      return void (await page.waitForTimeout(step.ms));
    case 'wait_for_selector':
      return void (await element(step.selector).first().waitFor({ timeout }));
    case 'wait_for_text':
      return void (await page.getByText(step.text).filter({ visible: true }).first().waitFor({ timeout }));
  }
}
