export { delivery } from './delivery.ts';
export { job } from './job.ts';
export { learning } from './learning.ts';
export { reminder } from './reminder.ts';
export { task } from './task.ts';
