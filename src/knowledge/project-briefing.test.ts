import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localSandbox, obstructSandboxes, temporaryHome } from '../../tests/sandbox/local.ts';
import { briefOnProject } from './project-briefing.ts';
import { openProjectSkills } from './skills/project.ts';

test("a project's rules and skills are read anew after the system kept the sandbox from starting", async () => {
  const project = temporaryHome();
  mkdirSync(join(project, '.agents/skills/release'), { recursive: true });
  writeFileSync(join(project, '.agents/skills/release/SKILL.md'), '---\ndescription: Cut a release.\n---\nTag it.');
  writeFileSync(join(project, 'AGENTS.md'), 'Use tabs.');
  const { sandbox, home } = localSandbox();
  sandbox.projects.grant('chat', { project, read: [], write: [], offline: true });
  const brief = briefOnProject(sandbox, undefined);
  const skillsOf = openProjectSkills(home, sandbox);

  const mend = obstructSandboxes(home);
  await expect(brief({ chatId: 'chat' })).rejects.toThrow('The sandbox cannot start');
  expect(await skillsOf('chat')).toEqual([]);
  mend();

  expect((await brief({ chatId: 'chat' }))["project's rules"]).toMatch(/Use tabs\.$/);
  expect(await skillsOf('chat')).toMatchObject([{ name: 'release' }]);
});
