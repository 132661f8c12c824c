import type { ReactNode } from 'react';
import { useChangeStream } from '../app/live.ts';

export function Shell({ children }: { children: ReactNode }) {
  useChangeStream();
  return <main>{children}</main>;
}
