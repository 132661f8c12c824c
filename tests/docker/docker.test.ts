import { afterAll, beforeAll, describe } from 'vitest';
import { brokeredSuite } from './brokered.ts';
import { directSuite } from './direct.ts';
import { type Engine, startEngine } from './engine.ts';
import { packImage } from './image.ts';
import { leaveOutDocker } from './obstacle.ts';

describe.skipIf(leaveOutDocker)('Docker', () => {
  // One engine for both, as packing its image takes longer than either.
  const engine = {} as Engine;

  beforeAll(async () => {
    Object.assign(engine, await startEngine());
    await packImage(engine.socket, 'holdfast-sandbox');
  }, 300_000);
  afterAll(() => engine.stop?.());

  describe('directly', () => directSuite(engine));
  describe('through the broker', () => brokeredSuite(engine));
});
