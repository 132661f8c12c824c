import { ChatPage } from './chat.tsx';
import { ChatList } from './list.tsx';

export default function Chats({ id }: { id?: string }) {
  return id ? <ChatPage id={id} /> : <ChatList />;
}
