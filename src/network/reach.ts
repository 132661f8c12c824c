// Which hosts a guarded chat may reach. The proxy, the web tools and a call's admission all ask here.
import type { HostRules, Reach } from '../contracts/egress.ts';
import { fits } from '../text/wildcards.ts';

/** Package registries and public code hosts, with the servers that their downloads come from. */
const PUBLIC = [
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'nodejs.org', 'jsr.io', 'npm.jsr.io'],
  ...['index.crates.io', 'static.crates.io', 'crates.io', 'static.rust-lang.org', 'proxy.golang.org', 'sum.golang.org'],
  ...['rubygems.org', 'index.rubygems.org', 'repo.packagist.org', 'repo.maven.apache.org', 'repo1.maven.org'],
  ...['api.nuget.org', 'deb.debian.org', 'archive.ubuntu.com', 'gitlab.com', 'codeberg.org', 'bitbucket.org'],
  ...['github.com', 'api.github.com', 'codeload.github.com'],
  ...['raw', 'objects', 'release-assets'].map((name) => `${name}.githubusercontent.com`),
];

/** From the most to the least that is allowed. `read` is for fetching over the web's own ports, and no more. */
const VERDICTS = ['allow', 'read', 'ask', 'deny'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Such as `*.example.com`, which can be approved as one. */
export const isWholeDomain = (host: string) => /^\*(\.[\w-]{1,63}){2,8}$/.test(host);

export const isLoopback = (host: string) => ['localhost', '127.0.0.1', '::1', '0.0.0.0'].includes(host);

export const isWebPort = (port: number) => port === 443 || port === 80;

function verdictUnder({ mode, rules }: HostRules, { named, approved }: Reach, host: string): Verdict {
  const action = rules.find((rule) => fits(rule.host, host))?.action;
  if (action === 'allow' || action === 'deny') return action;
  if (mode === 'auto' || (mode !== 'strict' && approved.includes(host))) return 'allow';
  if (!action && named.some((pattern) => fits(pattern, host))) return 'allow';
  if (!action && mode !== 'strict' && approved.some((one) => isWholeDomain(one) && fits(one, host))) return 'allow';
  if (!action && PUBLIC.includes(host)) return 'read';
  return mode === 'strict' ? 'deny' : 'ask';
}

/** `host` is as `hostName` gives it. */
export function verdictOn(reach: Reach, host: string): Verdict {
  const verdicts = reach.policies.map((policy) => verdictUnder(policy, reach, host));
  return VERDICTS.findLast((verdict) => verdicts.includes(verdict)) ?? 'deny';
}

/** What keeps a connection from being made. Only a host that is `unapproved` can be asked for. */
export const BARS = ['unapproved', 'denied', 'port'] as const;
type Bar = (typeof BARS)[number];

export function barOf(verdict: Verdict, port: number): Bar | undefined {
  if (verdict === 'deny') return 'denied';
  if (verdict === 'ask') return 'unapproved';
  return verdict === 'read' && !isWebPort(port) ? 'port' : undefined;
}

export function whyBarred(bar: Bar, hosts: string): string {
  switch (bar) {
    case 'unapproved':
      return `Holdfast guards this network, and ${hosts} is not approved.`;
    case 'denied':
      return `This chat's permission rules keep it from ${hosts}.`;
    case 'port':
      return `In this chat, ${hosts} may be read on ports 80 and 443 only.`;
  }
}

/** Whether every host is allowed, so that it does not matter who connects. */
export function isBoundless({ policies }: Reach): boolean {
  return policies.every(({ mode, rules }) => mode === 'auto' && rules.every(({ action }) => action !== 'deny'));
}

/** In lower case, and with no user, port, brackets or final dot. */
export function hostName(host: string): string {
  const name = URL.parse(`http://${host}`)?.hostname ?? URL.parse(`http://[${host}]`)?.hostname ?? host.toLowerCase();
  return name.replace(/^\[|[\].]$/g, '');
}
