import { useState } from 'react';
import type { ModelOffer, ProviderChoice, ProviderFault, ProviderOffer } from '../../../contracts/api/setup.ts';
import { useClient } from '../../app/session.tsx';
import { Button } from '../../kit/button.tsx';
import { Field, Select } from '../../kit/field.tsx';
import { Form } from '../../kit/form.tsx';
import { Notice } from '../../kit/states.tsx';
import { Fault } from './fault.tsx';

const KINDS: Record<ProviderOffer['kind'], string> = {
  hosted: 'With an API key',
  plan: 'With a subscription',
  local: 'On your own machine',
  compatible: 'Any other server',
};

export interface Reached {
  label: string;
  choice: ProviderChoice;
  models: ModelOffer[];
}

function Credentials({ offer: { kind, hasKey, url }, onChange }: { offer: ProviderOffer; onChange(): void }) {
  if (kind === 'plan') {
    return (
      <Notice>
        A plan takes no key. If you have not yet, run <code>holdfast login chatgpt</code> where Holdfast runs.
      </Notice>
    );
  }
  const needsKey = kind === 'hosted' && !hasKey;
  const otherwise = hasKey ? 'Leave it empty to keep the saved one.' : 'Leave it empty if the server needs none.';
  return (
    <>
      {(kind !== 'hosted' || url !== undefined) && (
        <Field
          label="Address"
          name="url"
          type="url"
          defaultValue={url}
          placeholder="https://example.com/v1"
          onChange={onChange}
          required
        />
      )}
      <Field
        label="API key"
        hint={needsKey ? 'It is saved once a model has answered, and is never shown again.' : otherwise}
        name="key"
        type="password"
        autoComplete="new-password"
        onChange={onChange}
        required={needsKey}
      />
    </>
  );
}

interface ProviderFormProps {
  offers: ProviderOffer[];
  onReached(reached: Reached): void;
  onCancel?(): void;
}

export function ProviderForm({ offers, onReached, onCancel }: ProviderFormProps) {
  const client = useClient();
  const [offer, setOffer] = useState<ProviderOffer>();
  const [failed, setFailed] = useState<{ fault: ProviderFault; tried: Reached }>();

  function choose(name: string): void {
    setOffer(offers.find((other) => other.name === name));
    setFailed(undefined);
  }

  async function list(text: (name: string) => string): Promise<void> {
    setFailed(undefined);
    const choice = { provider: text('provider'), key: text('key') || undefined, url: text('url') || undefined };
    const tried = { label: offer?.label ?? choice.provider, choice, models: [] };
    const listing = await client.call('POST /setup/listings', { body: choice });
    if ('fault' in listing) setFailed({ fault: listing.fault, tried });
    else onReached({ ...tried, models: listing.offers });
  }

  return (
    <Form submit="Continue" onSubmit={list} onCancel={onCancel}>
      <Select
        label="Provider"
        name="provider"
        value={offer?.name ?? ''}
        onChange={({ target }) => choose(target.value)}
        required
      >
        <option value="">Choose one…</option>
        {Array.from(
          Map.groupBy(offers, ({ kind }) => kind),
          ([kind, group]) => (
            <optgroup key={kind} label={KINDS[kind]}>
              {group.map(({ name, label }) => (
                <option key={name} value={name}>
                  {label}
                </option>
              ))}
            </optgroup>
          ),
        )}
      </Select>
      {offer && <Credentials key={offer.name} offer={offer} onChange={() => setFailed(undefined)} />}
      {failed && <Fault fault={failed.fault} />}
      {failed && failed.fault.kind !== 'BadKey' && (
        <p className="row small muted">
          Some servers cannot list their models.
          <Button small onClick={() => onReached(failed.tried)}>
            Type a model's name
          </Button>
        </p>
      )}
    </Form>
  );
}
