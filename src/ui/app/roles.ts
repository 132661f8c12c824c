import type { Role } from '../../contracts/access.ts';

const RANKS: Record<Role, number> = { member: 0, manager: 1, admin: 2 };

/** Only for what to show. The API decides what is allowed. */
export function hasRole({ role }: { role: Role }, needs: Role = 'member'): boolean {
  return RANKS[role] >= RANKS[needs];
}
