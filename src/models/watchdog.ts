import { ModelError } from './model.ts';
import type { Route } from './routes.ts';

const HOSTED_SECS = 300;
/** A model on the operator's own hardware is silent while it loads and while it reads the prompt. */
const LOCAL_SECS = 3600;

const LOCAL_HOST =
  /^(127\.|10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.)[\d.]+$|^\[(::1\]|f[cd])|^[\w-]+$|\.(local|lan|internal|localhost|ts\.net)$/;

export function silenceLimitSecs({ timeoutSecs, provider }: Route): number {
  if (timeoutSecs !== undefined) return timeoutSecs;
  return provider.selfHosted || LOCAL_HOST.test(new URL(provider.baseUrl).hostname) ? LOCAL_SECS : HOSTED_SECS;
}

/** Runs a request, and aborts it once the server has shown no life for too long. Rejects with why it was aborted. */
export async function watched<T>(
  route: Route,
  outer: AbortSignal,
  run: (signal: AbortSignal, onLife: () => void) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  const limitSecs = silenceLimitSecs(route);
  const controller = new AbortController();
  const forward = () => controller.abort(outer.reason);
  const timer = setTimeout(() => {
    const advice = 'If it is only slow, raise LLM_HTTP_TIMEOUT_SECS.';
    controller.abort(
      new ModelError('Unavailable', `${route.provider.label} sent nothing for ${limitSecs} s. ${advice}`),
    );
  }, limitSecs * 1000);
  outer.addEventListener('abort', forward);
  try {
    return await run(controller.signal, () => timer.refresh());
  } catch (error) {
    controller.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    outer.removeEventListener('abort', forward);
  }
}
