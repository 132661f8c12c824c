import { z } from 'zod';

export const Fields = z.record(z.string(), z.json());
export type Fields = z.infer<typeof Fields>;

/** Fields of a reply that its server wants back: those of the message, and those of each call by position. */
export const Opaque = z.object({ message: Fields, calls: z.array(Fields) });
export type Opaque = z.infer<typeof Opaque>;
