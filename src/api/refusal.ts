/** An HTTP error whose message is meant for the caller. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** What someone may not see is refused just like what does not exist. */
export function found<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Refusal(404, `There is no such ${what}.`);
  return value;
}
