/** How much memory the service needs to upload a file of 1 GB. */
import { readFileSync, writeFileSync } from 'node:fs';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { startServices } from '../fakes/web/services.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';

const SIZE_BYTES = 2 ** 30;

const removeProgram = copyProgram();
const model = await startModel();
const services = await startServices();
const service = prepareService({ ...model.settings, ...services.settings, PERMISSION_MODE: 'auto' });

function memoryMb(field) {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${service.pid}/status`, 'utf8'))[1]) / 1024;
}

async function runTask(params, call) {
  model.plays(call, says('Done.'));
  const { taskId } = await service.client.call('POST /conversations/:id/messages', { params, body: { text: 'Go' } });
  for await (const update of service.client.follow(params.id)) {
    if (update.type === 'task_closed' && update.taskId === taskId) return;
  }
}

try {
  await service.start();
  const params = await service.client.call('POST /conversations');
  await runTask(params, calls('execute_command', { command: `head -c ${SIZE_BYTES} /dev/urandom > file` }));

  // Resets the kernel's record of the peak, so that no sampling can miss it.
  writeFileSync(`/proc/${service.pid}/clear_refs`, '5');
  const beforeMb = memoryMb('VmRSS');
  const began = performance.now();
  await runTask(params, calls('upload_file', { path: 'file' }));
  if (services.uploads[0]?.size !== SIZE_BYTES) throw new Error('The file did not arrive.');

  console.log(`1 GB in ${((performance.now() - began) / 1000).toFixed(1)} s`);
  console.log(
    `Resident memory: ${beforeMb.toFixed(0)} MiB before, ${(memoryMb('VmHWM') - beforeMb).toFixed(0)} MiB more at the peak`,
  );
} finally {
  await service.dispose();
  await model.close();
  services.close();
  removeProgram();
}
