import { z } from 'zod';
import type { Button } from '../../contracts/channel.ts';

const Action = z.enum(['stop', 'retry', 'continue', 'answer', 'approve', 'undo', 'reminder']);
export type Action = z.infer<typeof Action>;

const Press = z.tuple([Action, z.uuid(), z.string().optional()]);

/** `id` is that of whatever the action works on: a task, a call. */
export function button(label: string, action: Action, id: string, argument?: string): Button {
  return { label, data: [action, id, argument].filter(Boolean).join(':') };
}

/** A client can send any data, so what this returns still has to be checked against the chat. */
export function readPress(data: string): { action: Action; id: string; argument?: string } | undefined {
  const press = Press.safeParse(data.split(':')).data;
  return press && { action: press[0], id: press[1], argument: press[2] };
}
