import type { ConversationSummary } from '../../contracts/api/conversations.ts';
import { describeConversationLosses } from '../../text/losses.ts';
import { announceChange } from '../app/live.ts';
import { navigate } from '../app/router.tsx';
import { useClient } from '../app/session.tsx';
import { Deletion } from '../kit/deletion.tsx';
import { DialogButton } from '../kit/dialog.tsx';
import { Field } from '../kit/field.tsx';
import { Form } from '../kit/form.tsx';
import { toastError } from '../kit/toast.tsx';

/** Rename and delete. */
export function ConversationActions({ conversation: { id, title } }: { conversation: ConversationSummary }) {
  const client = useClient();

  async function rename(text: (name: string) => string, _: unknown, basis: unknown): Promise<void> {
    await client.call('PATCH /conversations/:id', { params: { id }, body: { title: text('title'), basis } });
    announceChange(id);
  }

  async function losses(): Promise<string[]> {
    const lost = await client.call('GET /conversations/:id/losses', { params: { id } });
    return [`“${title}” is deleted for good.`, ...describeConversationLosses(lost)];
  }

  async function remove(): Promise<void> {
    // The chat is gone well before the answer comes, and its page would show that as an error.
    const isOpen = location.pathname === `/c/${id}`;
    if (isOpen) navigate('/', { replace: true });
    try {
      await client.call('DELETE /conversations/:id', { params: { id } });
      announceChange(id);
    } catch (error) {
      if (!isOpen) throw error;
      // The dialog may have gone with the page.
      toastError(error);
      if (location.pathname === '/') navigate(`/c/${id}`, { replace: true });
    }
  }

  return (
    <span className="conversation-actions">
      <DialogButton variant="quiet" small icon="edit" label="Rename" heading="Rename this chat" opensOutside>
        <Form submit="Rename" basis={title} onSubmit={rename}>
          <Field label="Title" name="title" defaultValue={title} maxLength={200} required />
        </Form>
      </DialogButton>
      <DialogButton variant="quiet" small icon="trash" label="Delete" heading="Delete this chat?" opensOutside>
        <Deletion losses={losses} onConfirm={remove} />
      </DialogButton>
    </span>
  );
}
