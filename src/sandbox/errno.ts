export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Undefined where `action` fails with one of the system's error `codes`. */
export function unless<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
