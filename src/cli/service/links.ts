import type { Settings } from '../../config/settings.ts';

/** Where a person sets their login and password. The code is in the fragment, which no server or proxy logs. */
export function joinLink({ HOLDFAST_PUBLIC_URL }: Settings, ownUrl: string, code: string): string {
  return `${HOLDFAST_PUBLIC_URL ?? ownUrl}/join#${code}`;
}
