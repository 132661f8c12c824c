import { Problem } from '../../contracts/problem.ts';

export class SignInNeeded extends Problem {}

/** The server may or may not have acted on the request. */
export class Unanswered extends Problem {}
