import type { Received, Sent } from '../../../../contracts/api/index.ts';
import { Icon, type IconName } from '../../../kit/icon.tsx';

export type Choices = Omit<Sent<'PATCH /conversations/:id', 'body'>, 'title'>;

interface PickerProps<Value> {
  label: string;
  value: Value;
  options: Value[];
  /** How the chosen value reads while the list is closed. */
  shown: string;
  /** Stands for that at phone width. */
  icon?: IconName;
  onPick(value: Value): void;
}

/** The browser's own list, which suits phones and keyboards, lies unseen over a short label. */
function Picker<Value extends string>({ label, value, options, shown, icon, onPick }: PickerProps<Value>) {
  const all = options.includes(value) ? options : [value, ...options];
  return (
    <span className="picker" title={`${label}: ${value}`}>
      {icon && <Icon name={icon} />}
      <span className={icon ? 'truncate wide-only' : 'truncate'} aria-hidden="true">
        {shown}
      </span>
      <Icon name="chevron-down" />
      <select aria-label={label} value={value} onChange={({ target }) => onPick(all[target.selectedIndex] ?? value)}>
        {all.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </span>
  );
}

interface PickersProps {
  offered: Received<'GET /choices', 'response'>;
  choices: Choices;
  onChoose(choices: Choices): void;
}

export function Pickers({ offered: { routes, profiles }, choices, onChoose }: PickersProps) {
  const { route = routes[0], profile = profiles[0], mode = 'agent' } = choices;
  return (
    <>
      {route && (
        <Picker
          label="Model"
          value={route}
          options={routes}
          shown={route.replace(/.*\//, '')}
          onPick={(route) => onChoose({ route })}
        />
      )}
      {profile && (
        <Picker
          label="Profile"
          value={profile}
          options={profiles}
          shown={profile}
          icon="person"
          onPick={(profile) => onChoose({ profile })}
        />
      )}
      <Picker
        label="Mode"
        value={mode}
        options={['agent', 'chat']}
        shown={mode === 'agent' ? 'Agent' : 'Chat only'}
        icon={mode === 'agent' ? 'terminal' : 'chat'}
        onPick={(mode) => onChoose({ mode })}
      />
    </>
  );
}
