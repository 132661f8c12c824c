import type { Image } from './transcript.ts';

/** Who can look at images for a task. */
export interface Vision {
  /** Whether the operator has set a vision route. */
  hasRoute(): boolean;
  /** False when the task's own model is known to take no images. */
  modelSees(taskId: string): Promise<boolean>;
  /** Asks the vision route, at the task's cost. A failure is a `Problem`. */
  ask(taskId: string, question: { text: string; images: Image[] }, signal: AbortSignal): Promise<string>;
}
