import type { ApiParts } from '../parts.ts';
import { type Router, whenLeft } from '../router.ts';

export function weChatRoutes(route: Router, { db, settings, sources }: ApiParts, closing: AbortSignal): void {
  route('POST /wechat/sign-in', async ({ body, person, reply }) => {
    const { signInStep } = await import('../../bots/wechat/sign-in.ts');
    const parts = { db, settings: settings(), sources, personId: person.id };
    return signInStep(parts, body, AbortSignal.any([whenLeft(reply), closing]));
  });
}
