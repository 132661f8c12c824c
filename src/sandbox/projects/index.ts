import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { SandboxTerms } from '../../contracts/projects.ts';
import type { Folders, Mounts } from '../backend.ts';
import { type Projects, SandboxError, type Workspace } from '../sandbox.ts';
import { foldersOf } from '../workspace.ts';
import type { OwnPaths } from './own-paths.ts';
import { snapshotsIn } from './snapshots.ts';
import { forgetTerms, readTerms, writeTerms } from './terms.ts';
import { ownerOf, vetTerms } from './vetting.ts';

interface ProjectParts {
  home: string;
  limitMb: number;
  ownPaths(): OwnPaths;
  open(id: string, folders: Folders, mountsOf: () => Mounts): Workspace;
}

export function openProjects({ home, limitMb, ownPaths, open }: ProjectParts) {
  /** They are vetted at every use, since folders and links move. */
  function mountsFor(terms: SandboxTerms, isGuarded: boolean): Mounts {
    const now = vetTerms(terms, ownPaths());
    if (!isDeepStrictEqual(now, { project: undefined, ...terms })) {
      throw new SandboxError('A folder that this chat has mounted now leads elsewhere. Start a new chat in it.');
    }
    return { ...now, owner: ownerOf(now), isGuarded };
  }

  const projects: Projects = {
    vet: (terms) => vetTerms(terms, ownPaths()),
    grant: (id, terms) => writeTerms(home, id, terms),
    termsOf: (id) => readTerms(home, id),
    forget: (id) => forgetTerms(home, id),

    snapshotsOf(project) {
      const key = hash('sha256', project).slice(0, 24);
      const id = `snapshots-${key}`;
      const files = join(home, 'snapshots', key);
      const terms = { project, read: [], write: [], offline: true };
      const workspace = open(id, { ...foldersOf(home, id), files }, () => mountsFor(terms, false));
      return snapshotsIn(workspace, { limitMb, hasStore: () => existsSync(files) });
    },
  };

  function mountsOf(workspaceId: string): Mounts | undefined {
    const terms = readTerms(home, workspaceId);
    return terms && mountsFor(terms, true);
  }
  return { projects, mountsOf };
}
