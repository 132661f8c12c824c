// Light on imports: these servers start while the rest of the program is still loading.
import { urlToHttpOptions } from 'node:url';
import type { UiPlace } from '../../api/temporal-ui.ts';
import type { Connection } from '../../store/database.ts';
import { type EmbeddedPostgres, startPostgres } from '../../store/embedded.ts';
import { startTemporal } from '../../temporal/embedded.ts';
import { explainAs } from '../errors.ts';
import type { Install } from '../install.ts';

/** The operator's Postgres, or else our own, which `stack` stops. */
export async function reachPostgres(
  { home, settings, log }: Install,
  stack: AsyncDisposableStack,
): Promise<{ connection: Connection; embedded?: EmbeddedPostgres['connection'] }> {
  const { DATABASE_URL, DATABASE_CONNECT_TIMEOUT_SECS } = settings();
  const connectionTimeoutMillis = DATABASE_CONNECT_TIMEOUT_SECS * 1000;
  if (DATABASE_URL) return { connection: { connectionString: DATABASE_URL, connectionTimeoutMillis } };

  const postgres = await startPostgres({ home, log }).catch(explainAs('The embedded Postgres did not start.'));
  stack.defer(postgres.stop);
  return { connection: { ...postgres.connection, connectionTimeoutMillis }, embedded: postgres.connection };
}

export interface TemporalServer {
  address: string;
  ui?: UiPlace;
  onReturn?(listener: () => void): void;
}

/** The operator's Temporal, or else our own, which `stack` stops. */
export async function reachTemporal(
  { home, settings, log }: Install,
  stack: AsyncDisposableStack,
): Promise<TemporalServer> {
  const { TEMPORAL_ADDRESS, TEMPORAL_UI_ADDRESS } = settings();
  if (TEMPORAL_ADDRESS) {
    const ui = TEMPORAL_UI_ADDRESS ? urlToHttpOptions(new URL(`http://${TEMPORAL_UI_ADDRESS}`)) : undefined;
    return { address: TEMPORAL_ADDRESS, ui: ui && { hostname: ui.hostname, port: ui.port } };
  }

  const temporal = await startTemporal({ home, log }).catch(explainAs('The embedded Temporal server did not start.'));
  stack.defer(temporal.stop);
  return temporal;
}
