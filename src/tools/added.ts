import { OTHER_NAMES } from '../access/tool-names.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Family, Tool } from './tool.ts';

/** The built-in families, then those that the operator added. A name belongs to the first tool that has it. */
export function withAdded(builtIn: Family[], added: () => Family[], log: Logger): () => Family[] {
  const reserved = builtIn.flatMap(({ core = [], rest = [] }) => [...core, ...rest]).map(({ name }) => name);
  const reported = new WeakSet<Tool>();

  return () => {
    const taken = new Set([...reserved, ...OTHER_NAMES.keys()]);
    function claims(tool: Tool): boolean {
      if (!taken.has(tool.name)) return Boolean(taken.add(tool.name));
      if (!reported.has(tool))
        log.error(`An added tool is left out, as the name ${tool.name} already stands for another.`);
      reported.add(tool);
      return false;
    }
    return [...builtIn, ...added().map(({ name, rest }) => ({ name, rest: rest?.filter(claims) }))];
  };
}
