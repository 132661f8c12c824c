import './tasks.css';
import { TaskList } from './list.tsx';
import { TaskPage } from './task.tsx';

export default function Tasks({ id }: { id?: string }) {
  return id ? <TaskPage id={id} /> : <TaskList />;
}
