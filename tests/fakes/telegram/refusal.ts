/** An error answer of the Bot API. `description` is the whole text, prefix included. */
export class Refusal extends Error {
  readonly code: number;
  readonly parameters?: object;

  constructor(code: number, description: string, parameters?: object) {
    super(description);
    this.code = code;
    this.parameters = parameters;
  }
}

export const badRequest = (why: string) => new Refusal(400, `Bad Request: ${why}`);

export const flood = (seconds: number) =>
  new Refusal(429, `Too Many Requests: retry after ${seconds}`, { retry_after: seconds });
