import { z } from 'zod';
import { Fields } from '../layout.ts';

/** Fields of a reply that its server wants back: those of the message, and those of each call by position. */
export const Opaque = z.object({ message: Fields, calls: z.array(Fields) });
export type Opaque = z.infer<typeof Opaque>;
