import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useClient } from '../../../app/session.tsx';
import { Button } from '../../../kit/button.tsx';
import { fileSize } from '../../../kit/format.ts';
import { Icon, Spinner } from '../../../kit/icon.tsx';
import { toast } from '../../../kit/toast.tsx';

const MAX_FILES = 20;

interface Attached {
  key: number;
  file: File;
  /** Set once it is uploaded, so that a second try at the message does not upload it again. */
  id?: string;
}

/** The files of a message that is being written. */
export function useAttachments(maxBytes = Number.POSITIVE_INFINITY) {
  const client = useClient();
  const [files, setFiles] = useState<Attached[]>([]);
  const keys = useRef(0);

  function add(given: Iterable<File>): void {
    const all = [...files];
    for (const file of given) {
      if (file.size > maxBytes) toast(`${file.name} is larger than the limit of ${fileSize(maxBytes)}.`, 'danger');
      else if (all.length === MAX_FILES) toast(`A message can have ${MAX_FILES} files.`, 'danger');
      else all.push({ key: keys.current++, file });
    }
    setFiles(all);
  }

  async function upload(id: string): Promise<string[]> {
    const ids: string[] = [];
    for (const attached of files) {
      const { file } = attached;
      const request = { params: { id }, query: { name: file.name }, file };
      attached.id ??= (await client.call('POST /conversations/:id/uploads', request)).id;
      ids.push(attached.id);
    }
    return ids;
  }

  const remove = (gone: Attached[]) => setFiles((old) => old.filter((attached) => !gone.includes(attached)));
  return { files, add, remove, upload };
}

/** Takes files that are dropped anywhere on the page. Returns whether some are being dragged over it. */
export function useDroppedFiles(onFiles: (files: FileList) => void): boolean {
  const [dragging, setDragging] = useState(false);

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover' || event.relatedTarget !== null);
    if (event.type === 'drop') onFiles(event.dataTransfer.files);
  });

  useEffect(() => {
    const leaving = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag, leaving);
    return () => leaving.abort();
  }, []);
  return dragging;
}

export function AttachButton({ onFiles }: { onFiles(files: Iterable<File>): void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button variant="quiet" icon="paperclip" label="Attach files" onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles(target.files ?? []);
          target.value = '';
        }}
      />
    </>
  );
}

export function AttachedFiles({
  files,
  busy,
  onRemove,
}: {
  files: Attached[];
  busy: boolean;
  onRemove(file: Attached): void;
}) {
  if (files.length === 0) return null;
  return (
    <div className="row attached">
      {files.map((attached) => {
        const { name, size } = attached.file;
        return (
          <span key={attached.key} className="chip">
            {busy ? <Spinner /> : <Icon name="file" />}
            <span className="truncate">{name}</span>
            <span className="muted">{fileSize(size)}</span>
            <Button
              variant="quiet"
              small
              icon="close"
              label={`Remove ${name}`}
              disabled={busy}
              onClick={() => onRemove(attached)}
            />
          </span>
        );
      })}
    </div>
  );
}
