export default function Workspace(_: { chatId: string }) {
  return null;
}
