import { statSync } from 'node:fs';

/** Differs whenever one of the files has changed, come or gone. Why one is unreadable is for its reader to say. */
export function versionOf(...paths: string[]): string {
  const versions = paths.map((path) => {
    try {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
      return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : 'missing';
    } catch (error) {
      return String(error);
    }
  });
  return versions.join();
}
