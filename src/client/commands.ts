/** "/tmp is full" is a message. A lone word is always a command, so that a misspelt one is answered with the list. */
export function isCommand(text: string, commands: { name: string }[]): boolean {
  const [, name, rest] = /^\/([\w-]+)(\s.*)?$/s.exec(text.trim()) ?? [];
  return name !== undefined && (!rest || commands.some((command) => command.name === name.toLowerCase()));
}
