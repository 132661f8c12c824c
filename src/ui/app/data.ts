import { useCallback, useEffect, useEffectEvent, useRef, useState } from 'react';
import { ApiError, type RequestArgument } from '../../client/http.ts';
import type { Received, Route } from '../../contracts/api/index.ts';
import type { Data } from '../kit/states.tsx';
import { explain } from './errors.ts';
import { useOnline } from './live.ts';
import { useClient } from './session.tsx';

/** Holdfast itself has not said no, so it may have done what was asked. */
const isUnanswered = (error: unknown) => !(error instanceof ApiError) || error.status >= 500;

/** What was loaded before is then no longer the reader's to see. */
const isGone = (error: unknown) => error instanceof ApiError && [403, 404].includes(error.status);

interface Load<Value> extends Data<Value> {
  /** For what a save has answered, which then needs no reload. */
  replace(data: Value): void;
}

/**
 * Loads again when `key` changes, and after a failure when the service is back. Reloads run one at a time, so a busy
 * service still gets its answers shown.
 */
export function useLoad<Value>(key: string, load: (signal: AbortSignal) => Promise<Value>): Load<Value> {
  const [state, setState] = useState<{ key: string; data?: Value; error?: string }>({ key });
  const latestLoad = useEffectEvent(load);
  const again = useRef<() => void>(undefined);

  useEffect(() => {
    const leaving = new AbortController();
    let queue = Promise.resolve();
    let queued = false;

    async function loadOnce(): Promise<void> {
      queued = false;
      if (leaving.signal.aborted) return;
      const outcome = await latestLoad(leaving.signal).then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error: explain(error), ...(isGone(error) && { data: undefined }) }),
      );
      if (!leaving.signal.aborted) setState((old) => ({ ...(old.key === key && old), key, ...outcome }));
    }

    again.current = () => {
      if (!queued) queue = queue.then(loadOnce);
      queued = true;
    };
    again.current();
    return () => leaving.abort();
  }, [key]);

  const online = useOnline();
  const hasFailed = useEffectEvent(() => state.error !== undefined);
  useEffect(() => {
    if (online && hasFailed()) again.current?.();
  }, [online]);

  const reload = useCallback(() => again.current?.(), []);
  const replace = (data: Value) => setState((old) => (old.key === key ? { key, data } : old));
  return { ...(state.key === key && { data: state.data, error: state.error }), reload, replace };
}

export function useData<Of extends Route>(route: Of, ...request: RequestArgument<Of>): Load<Received<Of, 'response'>> {
  const client = useClient();
  return useLoad(JSON.stringify([route, request]), () => client.call(route, ...request));
}

/** Something that the user sets off, with whether it is under way and why it last failed. */
export function useAction<Args extends unknown[]>(action: (...args: Args) => Promise<unknown>) {
  const [state, setState] = useState<{ busy: boolean; error?: string; isUnanswered?: boolean }>({ busy: false });

  function run(...args: Args): void {
    setState({ busy: true });
    action(...args).then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: explain(error), isUnanswered: isUnanswered(error) }),
    );
  }
  return { ...state, run, reset: () => setState({ busy: false }) };
}
