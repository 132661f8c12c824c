import { ourName } from '../../config/oxide-names.ts';
import { type Changes, saveSettings } from '../../config/save.ts';
import { adoptModel, listModelsOf } from '../../ops/model-trial.ts';
import { providerOffers } from '../../ops/provider-choice.ts';
import { examineSandbox } from '../../ops/sandbox-trial.ts';
import { listSettings } from '../../ops/settings-list.ts';
import { checkChanges, checkSettings, surroundingsOf } from '../../settings-check/index.ts';
import { searchState } from '../../tools/web/search-providers.ts';
import { assureBasis } from '../basis.ts';
import type { ApiParts } from '../parts.ts';
import { type Router, whenLeft } from '../router.ts';
import { telegramSetupRoutes } from './setup-bot.ts';

export function setupRoutes(route: Router, parts: ApiParts): void {
  const { sources, settings, models, toolbox, sandbox, log } = parts;
  const around = surroundingsOf(parts);
  const trial = { sources, settings, models, toolbox };
  const atStart = settings();

  const list = () => listSettings(sources, atStart, settings());

  /** As the list shows them, so a secret is always null. */
  function valuesOf(names: string[]) {
    const all = list().sections.flatMap((section) => section.settings);
    return Object.fromEntries(names.map((name) => [name, all.find((it) => it.name === ourName(name))?.value ?? null]));
  }

  const checkedList = async () => ({ ...list(), faults: await checkSettings(settings(), around) });

  route('GET /settings', checkedList);
  route('PATCH /settings', async ({ body, person }) => {
    const changes: Changes = {};
    const basis: Record<string, unknown> = {};
    for (const [name, edit] of Object.entries(body)) {
      changes[name] = edit instanceof Object ? edit.value : edit;
      if (edit instanceof Object && edit.basis !== undefined) basis[name] = edit.basis;
    }
    await checkChanges(sources, changes, around);
    assureBasis(basis, () => valuesOf(Object.keys(basis)));
    saveSettings(sources, changes);
    log.info({ personId: person.id, names: Object.keys(body) }, 'An admin changed settings.');
    return checkedList();
  });

  route('GET /setup', async () => ({
    providers: providerOffers(settings()),
    route: models.routes('main')[0] ?? null,
    search: searchState(settings()),
  }));
  route('GET /setup/sandbox', () => examineSandbox(sandbox, 'setup'));
  route('POST /setup/listings', ({ body }) => listModelsOf(trial, body));
  route('POST /setup/model', ({ body, reply }) => adoptModel(trial, body, body.model, whenLeft(reply)));
  telegramSetupRoutes(route, sources, settings);
}
