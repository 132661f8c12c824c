/** One of the service's own sentences, in which backticks mark code. */
export function Ticked({ text }: { text: string }) {
  return text.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
