/** How model families write a tool call, which shows as text when their server fails to parse it. */
const OPENINGS = [
  '<tool_call>',
  '<minimax:tool_call>',
  '<function_calls>',
  '<invoke name=',
  '<function=',
  '<|tool_call',
  '<|python_tag|>',
  '<｜tool▁call',
  '<｜DSML｜',
  '[TOOL_CALLS]',
];
const ANY_OPENING = new RegExp(OPENINGS.map((opening) => opening.replace(/[|[\]]/g, '\\$&')).join('|'), 'g');
const LONGEST = Math.max(...OPENINGS.map((opening) => opening.length));

/** A tag that goes on as a sentence does is being talked about. */
const MENTION = /^(<[\w:]+>|\[TOOL_CALLS\])([.,;:!?)"']| +\p{L}+[ .,])/u;

/** Where tool-call markup begins in a reply's text, outside code, if it does. */
export function findMarkup(text: string): number | undefined {
  return openingsIn(text, 0).find((at) => !MENTION.test(text.slice(at, at + 80)));
}

/** Passes streamed text on, holding back whatever is, or may yet become, markup. */
export function withholdMarkup(show: (text: string) => void) {
  let shown = '';
  let held = '';
  let suspect = false;
  const release = (length: number) => {
    const piece = held.slice(0, length);
    held = held.slice(length);
    shown += piece;
    if (piece) show(piece);
  };

  return {
    add(piece: string) {
      held += piece;
      if (suspect) return;
      const at = held.search(ANY_OPENING) >= 0 ? openingsIn(shown + held, shown.length)[0] : undefined;
      suspect = at !== undefined;
      release(at === undefined ? startOfUnfinishedOpening(held) : at - shown.length);
    },
    /** Call once the whole text has proved clean. */
    flush: () => release(held.length),
  };
}

function openingsIn(text: string, from: number): number[] {
  const places = [...text.slice(from).matchAll(ANY_OPENING)].map((match) => from + match.index);
  return places.filter((at) => !endsInsideCode(text.slice(0, at)));
}

function startOfUnfinishedOpening(text: string): number {
  for (let at = Math.max(0, text.length - LONGEST); at < text.length; at++) {
    if ('<['.includes(text.charAt(at)) && OPENINGS.some((opening) => opening.startsWith(text.slice(at)))) return at;
  }
  return text.length;
}

function endsInsideCode(text: string): boolean {
  let fence: string | undefined;
  for (const [, mark = '', rest] of text.matchAll(/^[ \t>]*(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!fence) fence = mark;
    else if (mark.startsWith(fence) && !rest?.trim()) fence = undefined;
  }
  const line = text.slice(text.lastIndexOf('\n') + 1);
  return fence !== undefined || (line.match(/`+/g)?.length ?? 0) % 2 === 1;
}
