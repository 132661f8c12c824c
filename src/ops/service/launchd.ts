import { join } from 'node:path';
import type { Account, ServiceDefinition, ServiceSpec } from './definition.ts';

const string = (text: string) => `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;

/** An agent of the user's, which runs while they are logged in. */
export function launchdService(
  { name, launcher, home, environment }: ServiceSpec,
  account: Account,
): ServiceDefinition {
  const label = `local.${name}`;
  const domain = `gui/${account.uid}`;
  const file = join(account.homedir, 'Library/LaunchAgents', `${label}.plist`);
  const log = join(account.homedir, 'Library/Logs', `${name}.log`);
  const variables = Object.entries(environment).map(([key, value]) => `<key>${key}</key>${string(value)}`);

  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>${[launcher, '--home', home, 'serve'].map(string).join('')}</array>
  <key>EnvironmentVariables</key>
  <dict>${variables.join('')}</dict>
  <key>KeepAlive</key><true/>
  <!-- Commands outlive the service, which finds them again when it starts. -->
  <key>AbandonProcessGroup</key><true/>
  <key>ExitTimeOut</key><integer>60</integer>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
  return {
    file,
    text,
    start: [['launchctl', 'bootstrap', domain, file]],
    stop: ['launchctl', 'bootout', `${domain}/${label}`],
    inquire: ['launchctl', 'print', `${domain}/${label}`],
    runningMark: 'state = running',
    advice: [`Its log: ${log}`],
  };
}
