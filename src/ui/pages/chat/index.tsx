import './chat.css';
import { Conversation } from './conversation.tsx';
import { NewChat } from './new-chat.tsx';

export default function Chat({ id }: { id?: string }) {
  return id ? <Conversation id={id} /> : <NewChat />;
}
