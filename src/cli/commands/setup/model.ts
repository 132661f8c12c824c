import type { Client } from '../../../client/client.ts';
import type { ProviderChoice, ProviderFault, ProviderOffer } from '../../../contracts/api/setup.ts';
import { isMendedByAKey } from '../../../text/failures.ts';
import { oneLine } from '../../../text/markdown.ts';
import { count, describeOffer, NO_CALL } from '../../../text/wording.ts';
import type { Questions } from '../../questions.ts';
import { tellRefusal } from './refusal.ts';

function describe(fault: ProviderFault): string {
  return `${fault.cause}${fault.detail ? `\nIt said: ${oneLine(fault.detail, 300)}` : ''}`;
}

async function askForCredentials(
  { name, kind, hasKey, url }: ProviderOffer,
  { ask, tell }: Questions,
): Promise<ProviderChoice> {
  if (kind === 'plan') {
    tell('A plan takes no key. If you have not yet, run `holdfast login chatgpt` where Holdfast runs.');
    return { provider: name };
  }
  const address = kind === 'hosted' && url === undefined ? undefined : await ask('Address', { fallback: url });
  const otherwise = hasKey ? ', or Enter to keep the saved one' : kind === 'hosted' ? '' : ', or Enter for none';
  const key = await ask(`API key (not shown)${otherwise}`, { secret: true });
  return { provider: name, url: address || undefined, key: key || undefined };
}

async function offerRetry(client: Client, { tell, confirm }: Pick<Questions, 'tell' | 'confirm'>): Promise<void> {
  for (const { id, tasks, cause } of (await client.call('GET /failures')).filter(isMendedByAKey)) {
    if (!(await confirm(`${count(tasks, 'task')} failed: ${oneLine(cause, 200)} Retry now?`, true))) continue;
    const { retried } = await client.call('POST /failures/retry', { body: { group: id } });
    tell(`Retrying ${count(retried, 'task')}.`);
  }
}

/** Whether a model answered, and so was saved. */
async function tryProvider(
  client: Client,
  choice: ProviderChoice,
  { tell, confirm, choose }: Questions,
): Promise<boolean> {
  const listing = await client.call('POST /setup/listings', { body: choice });
  if ('fault' in listing) {
    tell(describe(listing.fault));
    if (listing.fault.kind === 'BadKey') return false;
    if (!(await confirm("Some servers cannot list their models. Type a model's name?", false))) return false;
  }

  const offers = 'offers' in listing ? listing.offers : [];
  const notes = new Map(offers.map((offer) => [offer.id, describeOffer(offer)]));
  if (offers.some(({ price }) => price?.input)) tell('Prices are for a million tokens.');
  do {
    const model = await choose('Model (one that can call tools)', [...notes.keys()], { takesAny: true, notes });
    tell(`Asking ${model}…`);
    const trial = await client.call('POST /setup/model', { body: { ...choice, model } });
    if (!('fault' in trial)) {
      tell(
        `It answered: ${oneLine(trial.answer)}\n${trial.calledTool ? 'It called a tool as it was asked to.' : NO_CALL}`,
      );
      tell(`Saved ${trial.route} as the model.`);
      await offerRetry(client, { tell, confirm });
      return true;
    }
    tell(describe(trial.fault));
  } while (await confirm('Try another of its models?', true));
  return false;
}

export async function setUpModel(client: Client, questions: Questions): Promise<void> {
  const { providers, route } = await client.call('GET /setup');
  if (route && !(await questions.confirm(`The model is ${route}. Change it?`, false))) return;

  for (;;) {
    const label = await questions.choose(
      'Provider',
      providers.map(({ label }) => label),
    );
    let offer = providers.find((other) => other.label === label);
    while (offer) {
      const choice = await askForCredentials(offer, questions);
      if (await tryProvider(client, choice, questions).catch(tellRefusal(questions))) return;
      offer = (await questions.confirm(`Try ${label} again?`, true)) ? { ...offer, url: choice.url } : undefined;
    }
    if (route && (await questions.confirm(`Keep ${route}?`, true))) return;
  }
}
