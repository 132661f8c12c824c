// Each command is imported when it runs, so that none pays for another's dependencies.

import type { Command } from 'commander';
import type { Client } from '../../client/client.ts';
import type { Flags, Install } from '../install.ts';
import { inert, inertJson } from '../terminal-text.ts';

/** A text is printed, an object is printed as JSON, and a number is the exit code. */
type Result = string | number | object;
type Outcome = Result | Promise<Result> | Promise<void>;

/** For an option that can be given several times. */
export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];

/** The options that stand for settings. */
function flagsOf(command: Command): Flags {
  const { home, url, token, host, port, config } = command.optsWithGlobals();
  const address = { HOLDFAST_URL: url, HOLDFAST_HOST: host, HOLDFAST_PORT: port };
  return { ...address, HOLDFAST_HOME: home, HOLDFAST_API_TOKEN: token, config };
}

/** Makes actions that call a module's function with what is provided, then `fixed`, the arguments and the options. */
function actionsWith<First>(provide: (flags: Flags, run: (first: First) => Promise<void>) => Promise<void>) {
  type Module<Name extends string> = Record<NoInfer<Name>, (first: First, ...rest: never[]) => Outcome>;

  return <Name extends string>(load: () => Promise<Module<Name>>, name: Name, ...fixed: unknown[]) =>
    async function (this: Command, ...given: unknown[]): Promise<void> {
      const module = await load();
      await provide(flagsOf(this), async (first) => {
        const outcome = await module[name](first, ...([...fixed, ...given] as never[]));
        if (typeof outcome === 'string') console.log(inert(outcome));
        if (typeof outcome === 'object') console.log(inertJson(outcome, 2));
        if (typeof outcome === 'number') process.exitCode = outcome;
      });
    };
}

async function quietInstall(flags: Flags): Promise<Install> {
  return (await import('../install.ts')).openInstall(flags, { quiet: true });
}

/** The service is started if none runs. `caveat` is added if it is only a terminal's. */
export function actionsWithClient(caveat?: string) {
  return actionsWith<Client>(async (flags, run) => {
    const { useService } = await import('../service/connect.ts');
    await useService(await quietInstall(flags), run, caveat);
  });
}

export const withFlags = actionsWith<Flags>((flags, run) => run(flags));
export const withInstall = actionsWith<Install>(async (flags, run) => run(await quietInstall(flags)));
export const withClient = actionsWithClient();
