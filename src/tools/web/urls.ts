import { Problem } from '../../contracts/problem.ts';

/** An http or https URL as a model writes it, perhaps with no scheme. */
export function parseUrl(typed: string): URL {
  const url = URL.parse(withScheme(typed));
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Problem('Give a web address that starts with http:// or https://.');
  if (url.username || url.password) throw new Problem('Give the address without a user name or password.');
  return url;
}

/** For permission rules. What is no URL has no host, and is refused when the call runs. */
export function hostsOf(...urls: (string | undefined)[]): string[] {
  return urls.flatMap((typed) => (typed && URL.parse(withScheme(typed))?.hostname) || []);
}

function withScheme(typed: string): string {
  return /^\s*[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(typed) ? typed : `https://${typed.trim()}`;
}
