import './reminders.css';
import { ReminderList } from './list.tsx';
import { ReminderPage } from './reminder.tsx';

export default function Reminders({ id }: { id?: string }) {
  return id ? <ReminderPage id={id} /> : <ReminderList />;
}
