export { delivery } from './delivery.ts';
export { job } from './job.ts';
export { task } from './task.ts';
