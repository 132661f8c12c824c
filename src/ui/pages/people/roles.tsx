import type { Role } from '../../../contracts/access.ts';
import { Select } from '../../kit/field.tsx';

export const ROLES: Record<Role, { label: string; rights: string }> = {
  member: { label: 'Member', rights: 'Sees only their own chats, tasks and files.' },
  manager: { label: 'Manager', rights: "Also sees every group, and can choose any model and a chat's profile." },
  admin: { label: 'Admin', rights: "Sees everyone's work, and changes settings and people." },
};

const NAMES: Role[] = ['member', 'manager', 'admin'];

export function RoleSelect({ role, onChange }: { role: Role; onChange(role: Role): void }) {
  return (
    <Select
      label="Role"
      hint={ROLES[role].rights}
      value={role}
      onChange={({ target }) => onChange(NAMES[target.selectedIndex] ?? role)}
    >
      {NAMES.map((name) => (
        <option key={name} value={name}>
          {ROLES[name].label}
        </option>
      ))}
    </Select>
  );
}
