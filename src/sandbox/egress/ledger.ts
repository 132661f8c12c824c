// A job's connections: a line of JSON for each, and for a request another once it is answered.
import { type Connection, isWrite } from '../../contracts/egress.ts';
import { jsonIn } from '../../text/json.ts';
import { textIfReadable } from '../errno.ts';

const MAX_LISTED = 200;
const OTHERS = { host: 'others, which are not listed', port: 443 };

export type Entry = Omit<Connection, 'count'> & { request?: string };

/** What an operator or the model most needs to see comes first, in case there is no room for all. */
const weightOf = ({ outcome, method }: Connection) =>
  isWrite({ method }) ? 0 : !method ? 1 : outcome !== 'made' ? 2 : 3;

export function readLedger(file: string): Connection[] {
  // The proxy wrote these. A loss of power may have cut the last.
  const entries = (textIfReadable(file)?.split('\n') ?? []).flatMap(
    (line) => (jsonIn(line) as Entry | undefined) ?? [],
  );
  const latest = new Map(entries.map(({ request, ...entry }, index) => [request ?? index, entry]));
  const all = counted([...latest.values()]);
  if (all.length <= MAX_LISTED) return all;

  all.sort((a, b) => weightOf(a) - weightOf(b));
  const rest = Array.from(
    Map.groupBy(all.slice(MAX_LISTED), ({ outcome }) => outcome),
    ([outcome, alike]) => ({ ...OTHERS, outcome, count: alike.reduce((sum, one) => sum + one.count, 0) }),
  );
  return [...all.slice(0, MAX_LISTED), ...rest];
}

function counted(entries: Omit<Connection, 'count'>[]): Connection[] {
  const alike = Map.groupBy(entries, (entry) => JSON.stringify(entry));
  return [...alike.values()].flatMap((same) => same.slice(0, 1).map((entry) => ({ ...entry, count: same.length })));
}
