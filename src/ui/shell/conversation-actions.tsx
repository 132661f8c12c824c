import { useState } from 'react';
import { createPortal } from 'react-dom';
import type { ConversationSummary } from '../../contracts/api/conversations.ts';
import { announceChange } from '../app/live.ts';
import { navigate } from '../app/router.tsx';
import { useClient } from '../app/session.tsx';
import { Button } from '../kit/button.tsx';
import { Confirm, Dialog } from '../kit/dialog.tsx';
import { Field } from '../kit/field.tsx';
import { Form } from '../kit/form.tsx';

/** Rename and delete. */
export function ConversationActions({ conversation: { id, title } }: { conversation: ConversationSummary }) {
  const client = useClient();
  const [asked, setAsked] = useState<'rename' | 'delete'>();
  const close = () => setAsked(undefined);

  async function rename(text: (name: string) => string): Promise<void> {
    await client.call('PATCH /conversations/:id', { params: { id }, body: { title: text('title') } });
    announceChange(id);
    close();
  }

  async function remove(): Promise<void> {
    await client.call('DELETE /conversations/:id', { params: { id } });
    if (location.pathname === `/c/${id}`) navigate('/', { replace: true });
    announceChange(id);
  }

  const dialog =
    asked === 'rename' ? (
      <Dialog title="Rename this chat" onClose={close}>
        <Form submit="Rename" onSubmit={rename} onCancel={close}>
          <Field label="Title" name="title" defaultValue={title} maxLength={200} required />
        </Form>
      </Dialog>
    ) : (
      <Confirm title="Delete this chat?" action="Delete" onConfirm={remove} onClose={close}>
        “{title}” is deleted for good, and its work is stopped. Its workspace files go too, unless they are a project of
        yours or the chat is on a messenger.
      </Confirm>
    );

  return (
    <span className="conversation-actions">
      <Button variant="quiet" small icon="edit" label="Rename" onClick={() => setAsked('rename')} />
      <Button variant="quiet" small icon="trash" label="Delete" onClick={() => setAsked('delete')} />
      {/* Outside the sidebar, which is dark in both themes. */}
      {asked && createPortal(dialog, document.body)}
    </span>
  );
}
