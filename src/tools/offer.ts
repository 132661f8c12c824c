import { z } from 'zod';
import type { ToolOffer } from '../contracts/transcript.ts';
import type { Tool } from './tool.ts';

export function offerOf({ name, description, input, parameters: given }: Tool): ToolOffer {
  if (given) return { name, description, parameters: given };
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      // These say nothing to a model, and would be paid for in every request.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.format) delete jsonSchema.pattern;
      delete jsonSchema.propertyNames;
    },
  });
  return { name, description, parameters };
}
