import type { Setting } from '../../../contracts/api/setup.ts';
import { Section } from '../../kit/section.tsx';
import { Ticked } from '../../kit/ticked.tsx';
import type { Draft } from './draft.ts';
import { SettingField } from './setting-field.tsx';

interface GroupProps {
  title: string;
  settings: Setting[];
  draft: Draft;
  /** Shows even the entries of numbered families that have nothing in them. */
  unfolded: boolean;
}

export function SettingGroup({ title, settings, draft, unfolded }: GroupProps) {
  const runs = Map.groupBy(settings, ({ name, entry }) => (entry ? `${entry.family} ${entry.index}` : name));

  const field = (setting: Setting) => (
    <SettingField
      key={setting.name}
      setting={setting}
      draft={draft.changes[setting.name]}
      error={draft.faults[setting.name]}
      onDraft={(value) => draft.change(setting.name, value)}
    />
  );

  return (
    <Section title={title}>
      <div>
        {Array.from(runs, ([key, run]) => {
          const entry = run[0]?.entry;
          if (!entry) return run.map(field);
          const isSet = run.some(({ origin }) => origin);
          const isFaulty = run.some(({ name }) => name in draft.faults);
          return (
            <details key={key} className="setting-entry" open={unfolded || isSet || isFaulty}>
              <summary>
                <code>{entry.family}</code> {isSet ? `entry ${entry.index}` : 'new entry'}
                <span className="small muted">
                  <Ticked text={entry.description} />
                </span>
              </summary>
              {run.map(field)}
            </details>
          );
        })}
      </div>
    </Section>
  );
}
