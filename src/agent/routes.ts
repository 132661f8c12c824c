import type { Person } from '../access/people.ts';
import { hasRole } from '../access/rights.ts';
import type { Models } from '../models/index.ts';
import { ModelError } from '../models/model.ts';
import type { Conversation } from '../tasks/conversations.ts';

/** The route that a chat's next task takes. Undefined if none is set up. */
export function currentRoute(
  models: Models,
  { route, profile }: Pick<Conversation, 'route' | 'profile'>,
): string | undefined {
  return route ?? profile.model ?? models.routes('main')[0];
}

/** The route that `typed` names. The operator pays, so members choose from the catalogue alone. */
export function chooseRoute(models: Models, person: Person, typed: string): string {
  const routes = models.routes('main');
  const [listed, another] = routes.filter((route) => route.toLowerCase().endsWith(`/${typed.toLowerCase()}`));
  const match = routes.find((route) => route === typed) ?? (another ? undefined : listed);
  if (match || (hasRole(person.role, 'manager') && typed.includes('/'))) return models.get(match ?? typed).route;
  throw new ModelError(
    'NotConfigured',
    `That is not one of the models here: ${routes.join(', ')}. AGENT_MODEL_ROUTES lists them.`,
  );
}
