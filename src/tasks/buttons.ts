import { z } from 'zod';
import type { Button } from '../contracts/channel.ts';

const Press = z.tuple([z.enum(['stop', 'retry', 'continue', 'answer']), z.uuid(), z.string().optional()]);
type Press = z.infer<typeof Press>;

/** `id` is a task's, or for an answer a call's. */
export function button(label: string, action: Press[0], id: string, argument?: string): Button {
  return { label, data: [action, id, argument].filter(Boolean).join(':') };
}

/** A client can send any data, so what this returns still has to be checked against the chat. */
export function readPress(data: string): { action: Press[0]; id: string; argument?: string } | undefined {
  const press = Press.safeParse(data.split(':')).data;
  return press && { action: press[0], id: press[1], argument: press[2] };
}
