import { Readable } from 'node:stream';
import type { Db } from '../../store/database.ts';
import { readStoredFile } from '../../store/files.ts';
import { type App, ById } from '../app.ts';
import { found } from '../refusal.ts';

export function fileRoutes(app: App, db: Db): void {
  app.get(
    '/files/:id',
    { schema: { summary: 'Download a file that was sent in a chat', params: ById } },
    async ({ params }, reply) => {
      const file = found(
        await db.selectFrom('files').selectAll().where('id', '=', params.id).executeTakeFirst(),
        'file',
      );
      return reply
        .headers({
          'content-type': 'application/octet-stream',
          'content-length': file.sizeBytes,
          'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(file.name).replaceAll("'", '%27')}`,
          'x-content-type-options': 'nosniff',
        })
        .send(Readable.from(readStoredFile(db, file.id), { objectMode: false }));
    },
  );
}
