import { z } from 'zod';
import { profileEnables } from '../access/profiles.ts';
import { mayUse, type Rights } from '../access/rights.ts';
import { shorten } from '../client/markdown.ts';
import type { EffectiveProfile } from '../contracts/access.ts';
import type { CallRequest, CallResult } from '../contracts/transcript.ts';
import { catalogTools, useTool } from '../tools/catalog.ts';
import { offerOf } from '../tools/offer.ts';
import { type Family, failure, type ListedTool, type Tool } from '../tools/tool.ts';

const Arguments = z.record(z.string(), z.unknown());

export type Resolved = { tool: Tool; args: unknown; refusal?: undefined } | { tool?: Tool; refusal: CallResult };

export type Toolbox = ReturnType<typeof createToolbox>;

/** Strict schemas make a model write null for an argument that it means to leave out. */
function withoutNulls(args: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    return undefined;
  }
}

function validate(tool: Tool, args: Record<string, unknown>): Resolved {
  const parsed = tool.input.safeParse(withoutNulls(args));
  if (parsed.success) return { tool, args: parsed.data };
  const schema = JSON.stringify(offerOf(tool).parameters);
  return { tool, refusal: failure(`Not run.\n${z.prettifyError(parsed.error)}\n${tool.name} takes: ${schema}`) };
}

/** `families` is asked at each use, as tools come and go with the settings and with outside servers. */
export function createToolbox(families: () => Family[]) {
  function listed(): ListedTool[] {
    return families()
      .flatMap(({ name: family, summary, core = [], rest = [] }) => [
        ...core.map((tool) => ({ tool, family, core: true })),
        ...rest.map((tool) => ({ tool, family, summary, core: false })),
      ])
      .filter(({ tool }) => tool.available?.() ?? true);
  }

  const named = (name: string) => listed().find(({ tool }) => tool.name === name)?.tool;

  /** The two catalog tools only lead to others, so no profile has to list them. */
  const isCatalog = (tool: Tool) => catalogTools.some((other) => other === tool);

  function find(name: string, args: Record<string, unknown>): Resolved {
    const tool = named(name);
    if (tool) return validate(tool, args);
    const names = listed().map((other) => other.tool.name);
    return { refusal: failure(`There is no tool "${shorten(name, 80)}". The tools are: ${names.join(', ')}.`) };
  }

  return {
    named,

    /** Also of the tools whose service is not set up. */
    allNames: () => families().flatMap(({ core = [], rest = [] }) => [...core, ...rest].map(({ name }) => name)),

    /** The tool that a request really asks for, with its arguments parsed; or what to tell the model instead. */
    resolve({ name, arguments: text }: CallRequest): Resolved {
      const args = Arguments.safeParse(parseJson(text)).data;
      if (!args) {
        const refusal = failure(
          'Not run: the arguments were cut off or are not a JSON object. Send the whole call again.',
        );
        return { tool: named(name), refusal };
      }
      const outer = find(name, args);
      if (outer.refusal || outer.tool !== useTool) return outer;
      const inner = useTool.input.parse(outer.args);
      return find(inner.name, inner.args);
    },

    enabledFor(rights: Rights): ListedTool[] {
      return listed().filter(({ tool }) =>
        mayUse(isCatalog(tool) ? { ...rights, profile: { gates: [] } } : rights, tool),
      );
    },

    /** What a conversation's prompt offers. Roles play no part: they differ between its tasks, and it must not change. */
    offeredBy(profile: EffectiveProfile): ListedTool[] {
      return listed()
        .filter(({ tool }) => isCatalog(tool) || profileEnables(profile, tool.name))
        .map((entry) => ({
          ...entry,
          core: isCatalog(entry.tool) || (profile.coreTools?.includes(entry.tool.name) ?? entry.core),
        }));
    },
  };
}
