/** Tries a provider and a model under settings that are not saved yet. */
import { randomUUID } from 'node:crypto';
import { previewSettings, type Sources, saveSettings } from '../config/save.ts';
import { createSecrets } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import type { ProviderChoice, ProviderFault } from '../contracts/api/setup.ts';
import type { Models } from '../models/index.ts';
import { type Model, ModelError } from '../models/model.ts';
import { settingsFor } from './provider-choice.ts';

const QUESTION = 'Say hello in one short sentence.';
/** Long enough for a local server to load its model. */
const PATIENCE_SECS = 120;

export interface TrialParts {
  sources: Sources;
  settings: () => Settings;
  models: Models;
}

function faultOf(error: unknown, tried: Settings): { fault: ProviderFault } {
  if (!(error instanceof ModelError)) throw error;
  const { mask } = createSecrets(() => tried);
  return { fault: { kind: error.kind, cause: error.message, detail: error.detail && mask(error.detail) } };
}

export async function askForHello(model: Model): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE_SECS * 1000);
  const turns = [{ role: 'user' as const, text: QUESTION }];
  const request = { system: 'You are Holdfast, an assistant.', tools: [], turns, cacheKey: randomUUID() };
  try {
    return (await model.reply(request, { signal, onDelta() {} })).message.text;
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new ModelError('Unavailable', `${model.route} did not answer within ${PATIENCE_SECS} s.`);
  }
}

export async function listModelsOf({ sources, settings, models }: TrialParts, choice: ProviderChoice) {
  const { name, changes } = settingsFor(settings(), choice);
  const tried = previewSettings(sources, changes);
  try {
    const routes = await models.under(tried).discover(name);
    return { models: routes.map((route) => route.slice(route.indexOf('/') + 1)) };
  } catch (error) {
    return faultOf(error, tried);
  }
}

/** Saves the choice only if the model answers. */
export async function adoptModel({ sources, settings, models }: TrialParts, choice: ProviderChoice, id: string) {
  const now = settings();
  const { name, changes } = settingsFor(now, choice);
  // What is already so is left alone, since the environment may be what says it.
  if (now.AGENT_MODEL_PROVIDER !== name) changes.AGENT_MODEL_PROVIDER = name;
  if (now.AGENT_MODEL_ID !== id) changes.AGENT_MODEL_ID = id;

  const tried = previewSettings(sources, changes);
  try {
    const model = models.under(tried).get(`${name}/${id}`);
    const answer = await askForHello(model);
    saveSettings(sources, changes);
    return { route: model.route, question: QUESTION, answer };
  } catch (error) {
    return faultOf(error, tried);
  }
}
