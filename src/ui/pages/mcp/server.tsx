import { useState } from 'react';
import type { McpServerView, McpSignIn } from '../../../contracts/api/mcp.ts';
import { AUDIENCES, count } from '../../../text/wording.ts';
import { useClient } from '../../app/session.tsx';
import { Badge, type Tone } from '../../kit/badge.tsx';
import { Button } from '../../kit/button.tsx';
import { ConfirmButton, Dialog, DialogButton } from '../../kit/dialog.tsx';
import { Item } from '../../kit/items.tsx';
import { Notice } from '../../kit/states.tsx';
import { toastError } from '../../kit/toast.tsx';
import { ChangeAudience, EditServer, SignIn, SignInByCode } from './dialogs.tsx';

const STATES: Record<McpServerView['state'], { label: string; tone: Tone }> = {
  running: { label: 'Running', tone: 'ok' },
  idle: { label: 'Starts when used', tone: 'neutral' },
  failed: { label: 'Failed', tone: 'danger' },
  'needs-sign-in': { label: 'Needs a sign-in', tone: 'warn' },
  disabled: { label: 'Off', tone: 'neutral' },
};

function Tools({ tools }: Pick<McpServerView, 'tools'>) {
  return (
    <details>
      <summary>{count(tools.length, 'tool')}</summary>
      <ul className="mcp-tools">
        {tools.map(({ name, description, asks }) => (
          <li key={name}>
            <span className="mono">{name}</span> {asks && <Badge tone="warn">Asks first</Badge>}
            <p className="muted">{description}</p>
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Server({ server, onChanged }: { server: McpServerView; onChanged(): void }) {
  const { name, target, preset, role, state, cause, signedIn, tools, notes } = server;
  const client = useClient();
  const params = { name };
  const [busyWith, setBusyWith] = useState<string>();
  const [begun, setBegun] = useState<McpSignIn>();
  const isOff = state === 'disabled';

  function action(label: string, act: () => Promise<unknown>) {
    function run(): void {
      setBusyWith(label);
      act()
        .then(onChanged, toastError)
        .finally(() => setBusyWith(undefined));
    }
    return (
      <Button small busy={busyWith === label} onClick={run}>
        {label}
      </Button>
    );
  }

  const signIn = async () => setBegun(await client.call('POST /mcp/:name/sign-in', { params }));
  const toggle = () => client.call('PATCH /mcp/:name', { params, body: { disabled: !isOff } });
  const remove = () => client.call('DELETE /mcp/:name', { params }).then(onChanged);

  function closeSignIn(): void {
    setBegun(undefined);
    // It may have been finished in another tab.
    onChanged();
  }

  return (
    <Item
      title={
        <>
          <span className="truncate">{name}</span>
          <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>
        </>
      }
      facts={[preset && 'From the settings', signedIn && 'Signed in', AUDIENCES[role], target]}
      actions={
        <>
          {state === 'needs-sign-in' && action('Sign in', signIn)}
          {signedIn && action('Sign out', () => client.call('DELETE /mcp/:name/sign-in', { params }))}
          {!isOff &&
            action(state === 'running' ? 'Restart' : 'Start', () => client.call('POST /mcp/:name/restart', { params }))}
          {!preset && action(isOff ? 'Switch on' : 'Switch off', toggle)}
          {!preset && (
            <DialogButton small action="Edit" heading={`Edit ${name}`}>
              <EditServer name={name} onSaved={onChanged} />
            </DialogButton>
          )}
          {!preset && (
            <DialogButton small action="Access" heading={`Access to ${name}`}>
              <ChangeAudience
                role={role}
                onSave={(role) => client.call('PATCH /mcp/:name', { params, body: { role } }).then(onChanged)}
              />
            </DialogButton>
          )}
          {!preset && (
            <ConfirmButton action="Remove" question={`Remove ${name}?`} onConfirm={remove}>
              It stops, its sign-in is forgotten, and its entry leaves mcp.json.
            </ConfirmButton>
          )}
        </>
      }
    >
      <div className="mcp-details mcp-text small">
        {state === 'failed' && <Notice tone="danger">{cause}</Notice>}
        {notes.length > 0 && <Notice tone="warn">{notes.join('\n')}</Notice>}
        {tools.length > 0 && <Tools tools={tools} />}
      </div>
      {begun && (
        <Dialog title={`Sign in to ${name}`} onClose={closeSignIn}>
          {begun.code ? <SignInByCode name={name} {...begun} /> : <SignIn url={begun.url} />}
        </Dialog>
      )}
    </Item>
  );
}
