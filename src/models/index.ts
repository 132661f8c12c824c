import type { ModelSettings } from '../config/sections/model.ts';
import type { ChatGptOptions } from './chatgpt/access.ts';
import { withCost } from './cost.ts';
import { type Embedded, embed } from './embeddings.ts';
import type { Facts } from './facts/facts.ts';
import { openKnowing } from './facts/index.ts';
import { type Model, ModelError } from './model.ts';
import { allProviders, requireProvider } from './providers.ts';
import { openReplies } from './replies.ts';
import {
  fallbackNames,
  findRoute,
  priceSetFor,
  type Role,
  resolveRoute,
  routeNameFor,
  routeNames,
  type SideJob,
} from './routes.ts';
import { openTransport, type Transport } from './transport.ts';

export { loginChatGpt } from './chatgpt/login.ts';

interface Offered extends Pick<Facts, 'windowTokens' | 'price' | 'takesTools'> {
  id: string;
  route: string;
}

/** Routes are named `<provider>/<model id>`. Failures are `ModelError`s. */
export interface Models {
  /** The proper name of a route, or of the default. Throws `NotConfigured`, naming the settings to set. */
  nameOf(route?: string): string;
  /** The named route, or the role's default, with all that is known about its model. It fails as `nameOf` does. */
  get(route?: string, role?: Role): Promise<Model>;
  /** Whether the default route is set up, key and all. */
  isReady(): boolean;
  /** A role's catalogue, its default first. */
  routes(role: Role): string[];
  /** The routes to try, in order, when a model keeps failing. Empty unless the operator set some. */
  fallbacks(): string[];
  /** The route that the operator set for a side job, if any. */
  routeFor(job: SideJob): string | undefined;
  /** The providers that the operator has set up or named in a route. */
  providers(): string[];
  /** Asks a provider which models it offers. */
  discover(provider: string): Promise<Offered[]>;
  /** One vector for each text, from Ollama or a server compatible with OpenAI. */
  embed(route: string, texts: string[], signal: AbortSignal): Promise<Embedded>;
  /** Loads what the first request will need. It makes none. */
  warm(): Promise<void>;
  /** The models as they would be under other settings, to try those before they are saved. */
  under(settings: ModelSettings): Models;
  /** Closes every connection. */
  close(): Promise<void>;
}

/** `settings` is read at each use, so that a mended key takes effect at once. */
export function openModels(options: ChatGptOptions): Models {
  return modelsOver(openTransport(options), options.settings);
}

function modelsOver(transport: Transport, settings: () => ModelSettings): Models {
  const ask = openReplies(transport);
  const knowing = openKnowing(transport);

  return {
    nameOf: (route) => findRoute(settings(), route, 'main').name,
    async get(route, role = 'main') {
      const { name, id, provider } = findRoute(settings(), route, role);
      const facts = await knowing.about(provider, id);
      const { contextWindowTokens, takesImages, price } = resolveRoute(settings(), name, role, facts);
      return {
        route: name,
        contextWindowTokens,
        takesImages,
        hasPrice: price !== undefined,
        async reply(request, replyOptions) {
          const current = resolveRoute(settings(), name, role, facts);
          try {
            return await ask({ ...current, effort: request.effort ?? current.effort }, request, replyOptions);
          } catch (error) {
            if (error instanceof ModelError && error.windowTokens)
              knowing.learnWindow(provider, id, error.windowTokens);
            throw error;
          }
        },
        priced: (usage) => withCost(usage, price),
      };
    },
    isReady() {
      try {
        findRoute(settings(), undefined, 'main');
        return true;
      } catch (error) {
        if (error instanceof ModelError) return false;
        throw error;
      }
    },
    routes: (role) => routeNames(settings(), role),
    fallbacks: () => fallbackNames(settings()),
    routeFor: (job) => routeNameFor(settings(), job),
    providers() {
      const routes = [...routeNames(settings(), 'main'), ...routeNames(settings(), 'sub-agent')];
      return allProviders(settings())
        .filter(({ name, configured }) => configured || routes.some((route) => route.startsWith(`${name}/`)))
        .map(({ name }) => name);
    },
    async discover(name) {
      const provider = requireProvider(settings(), name);
      return Array.from(await knowing.list(provider), ([id, { windowTokens, price, takesTools }]) => {
        const route = `${provider.name}/${id}`;
        return { id, route, windowTokens, price: priceSetFor(settings(), route) ?? price, takesTools };
      });
    },
    embed: async (route, texts, signal) => embed(transport, resolveRoute(settings(), route, 'main'), texts, signal),
    async warm() {
      await transport.http();
    },
    under: (other) => modelsOver(transport, () => other),
    close: transport.close,
  };
}
