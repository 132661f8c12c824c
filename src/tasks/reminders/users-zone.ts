import type { Briefer } from '../../contracts/briefing.ts';
import type { Db } from '../../store/database.ts';

export async function zoneOf(db: Db, personId: string): Promise<string | null> {
  const person = await db.selectFrom('people').select('timeZone').where('id', '=', personId).executeTakeFirst();
  return person?.timeZone ?? null;
}

/** Reminders that exist keep the zone that they were made in. */
export async function setZone(db: Db, personId: string, timeZone: string | null): Promise<void> {
  await db.updateTable('people').set({ timeZone }).where('id', '=', personId).execute();
}

/** Messages are stamped in the service's zone, from which the model could not tell what "tomorrow" is. */
export function briefOnZone(db: Db): Briefer {
  return async ({ personId }): ReturnType<Briefer> => {
    const zone = await zoneOf(db, personId);
    return zone ? { 'time zone': `The user's time zone is ${zone}. Their dates and times are in it.` } : {};
  };
}
