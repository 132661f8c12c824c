/** Of any JSON or YAML from outside. Much that handles such data recurses, `JSON.stringify` for one. */
export const MAX_NESTING = 64;

export const TOO_DEEP = `is nested more than ${MAX_NESTING} levels deep`;

export function isTooDeep(value: unknown, levels = MAX_NESTING): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}
