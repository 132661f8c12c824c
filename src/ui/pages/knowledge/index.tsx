import { Page } from '../../kit/page.tsx';
import { Tabs, useTab } from '../../kit/tabs.tsx';
import { Memory } from './memory.tsx';
import { Shelf } from './shelf.tsx';
import { SoulFiles } from './soul.tsx';
import './knowledge.css';

const TABS = [
  { value: 'memory', label: 'Memory' },
  { value: 'skills', label: 'Skills' },
  { value: 'agents', label: 'Agents' },
  { value: 'soul', label: 'Soul files' },
];

export default function Knowledge() {
  const shown = useTab('show', ['memory', 'skills', 'agents', 'soul']);
  return (
    <Page title="Knowledge" lead="What the agent remembers, can do and is told.">
      <Tabs label="Show" name="show" current={shown} tabs={TABS} />
      {shown === 'memory' && <Memory />}
      {(shown === 'skills' || shown === 'agents') && <Shelf key={shown} kind={shown} />}
      {shown === 'soul' && <SoulFiles />}
    </Page>
  );
}
