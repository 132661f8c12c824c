/** The scripted model, in the network of Holdfast's container. It prints its settings, and then what the tool gave it. */
import { calls, says, startModel } from '../../fakes/model/index.ts';

const model = await startModel({});
model.plays(calls('execute_command', { command: process.argv[2] }), says('Done.'));
console.log(JSON.stringify(model.settings));
process.stdin.resume().on('end', () => {
  console.log(
    JSON.stringify(
      model.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(({ text }) => text),
    ),
  );
  process.exit();
});
