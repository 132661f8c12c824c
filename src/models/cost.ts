import type { Usage } from './model.ts';
import type { Price } from './routes.ts';

/** Adds the cost at the operator's price, unless the provider reported one. Half a price is no price. */
export function withCost(usage: Usage, price: Price | undefined): Usage {
  if (usage.costUsd !== undefined || price?.INPUT === undefined || price.OUTPUT === undefined) return usage;
  const { inputTokens, cachedTokens, cacheWriteTokens, outputTokens } = usage;
  const microUsd =
    Math.max(0, inputTokens - cachedTokens - cacheWriteTokens) * price.INPUT +
    cachedTokens * (price.CACHED_INPUT ?? price.INPUT) +
    cacheWriteTokens * (price.CACHE_WRITE ?? price.INPUT) +
    outputTokens * price.OUTPUT;
  return { ...usage, costUsd: microUsd / 1e6 };
}
