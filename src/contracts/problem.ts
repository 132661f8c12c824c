/** A failure that is nobody's bug. Its message gives the cause and the fix, and is fit for a person or a model. */
export class Problem extends Error {
  override readonly name = 'Problem';
}

/** A problem that someone with more rights would not have. */
export class Forbidden extends Problem {}
