import type { ModelSettings } from '../config/model-settings.ts';
import { classify } from './faults.ts';
import type { Model } from './model.ts';
import type { Protocol } from './protocol.ts';
import { fallbackNames, type Role, resolveRoute, routeNameFor, routeNames } from './routes.ts';
import { watched } from './watchdog.ts';

export interface Models {
  /** The named route, or the role's default. Throws `NotConfigured`, naming the settings to set. */
  get(route?: string, role?: Role): Model;
  /** A catalogue's route names, its default first. */
  routes(role: Role): string[];
  /** The routes to try, in order, when a model keeps failing. Empty unless the operator set some. */
  fallbacks(): string[];
  /** The route that the operator set for a side job, if any. */
  routeFor(job: 'compaction' | 'scout'): string | undefined;
  /** Loads the default route's SDK, if there is such a route. It makes no request. */
  warm(): Promise<void>;
}

export function openModels({ settings }: { settings: () => ModelSettings }): Models {
  let loading: Promise<Protocol> | undefined;
  const load = async () => {
    const [{ openProtocol }, { openHttp }] = await Promise.all([
      import('./chat-completions/index.ts'),
      import('./http.ts'),
    ]);
    return openProtocol(openHttp());
  };
  return {
    get(name, role = 'main') {
      const chosen = resolveRoute(settings(), name, role);
      return {
        route: chosen.name,
        contextWindowTokens: chosen.contextWindowTokens,
        async reply(request, options) {
          const route = resolveRoute(settings(), chosen.name, role);
          loading ??= load();
          const protocol = await loading;
          const reply = await watched(route, options.signal, (signal, onLife) =>
            protocol.reply({ route, access: route.provider, request, signal, onLife, onDelta: options.onDelta }),
          ).catch((fault) => Promise.reject(classify(fault, route)));
          return { ...reply, message: { ...reply.message, route: route.name } };
        },
      };
    },
    routes: (role) => routeNames(settings(), role),
    fallbacks: () => fallbackNames(settings()),
    routeFor: (job) => routeNameFor(settings(), job),
    async warm() {
      if (routeNames(settings(), 'main').length === 0) return;
      loading ??= load();
      await loading;
    },
  };
}
