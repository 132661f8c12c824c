import { join } from 'node:path';
import type { Account, Invocation, ServiceDefinition, ServiceSpec } from './definition.ts';

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
const argument = (text: string) => quoted(text).replaceAll('$', '$$$$');

/** Root's is a system service, and anyone else's a user service. */
export function systemdService(
  { name, launcher, home, environment }: ServiceSpec,
  account: Account,
): ServiceDefinition {
  const isSystem = account.uid === 0;
  const scope = isSystem ? [] : ['--user'];
  const unit = `${name}.service`;
  const systemctl = (...args: string[]): Invocation => ['systemctl', ...scope, ...args];
  const variables = Object.entries(environment).map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`);

  // Through sh, since systemd takes no program whose path has a quote or a backslash.
  const text = `[Unit]
Description=Holdfast
StartLimitIntervalSec=0
${isSystem ? 'Wants=network-online.target\nAfter=network-online.target\n' : ''}
[Service]
ExecStart=/bin/sh ${argument(launcher)} --home ${argument(home)} serve
${variables.join('\n')}
Restart=always
RestartSec=3
# Commands outlive the service, which finds them again when it starts.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=${isSystem ? 'multi-user' : 'default'}.target
`;
  return {
    file: join(isSystem ? '/etc/systemd/system' : join(account.homedir, '.config/systemd/user'), unit),
    text,
    start: [systemctl('daemon-reload'), systemctl('enable', '--now', unit)],
    stop: systemctl('disable', '--now', unit),
    inquire: systemctl('show', '--property=SubState', unit),
    runningMark: 'SubState=running',
    advice: [
      `Its log: ${['journalctl', ...scope, '--unit', name].join(' ')}`,
      ...(isSystem ? [] : [`To keep it running while you are logged out: loginctl enable-linger ${account.username}`]),
    ],
  };
}
