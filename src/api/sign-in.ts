import { hash, timingSafeEqual } from 'node:crypto';
import type { Person } from '../access/people.ts';
import type { App } from './app.ts';
import { Refusal } from './refusal.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Who is asking. Set on every route behind `requireSignIn`. */
    person: Person;
  }
}

const digest = (token: string) => hash('sha256', token, 'buffer');

/** Refuses every request in `app` that lacks one of the owner's bearer tokens. */
export function requireSignIn(app: App, owner: Person, ownerTokens: () => string[]): void {
  app.decorateRequest('person');
  app.addHook('onRequest', async (request) => {
    const token = /^Bearer (.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token || !ownerTokens().some((known) => timingSafeEqual(digest(known), digest(token)))) {
      throw new Refusal(401, 'Send the header "Authorization: Bearer" with the value of HOLDFAST_API_TOKEN.');
    }
    request.person = owner;
  });
}
