import { Link, useSearch } from '../../app/router.tsx';
import { Page } from '../../kit/page.tsx';
import { Section } from '../../kit/section.tsx';
import { Trail, useTrail } from '../../records/trail.tsx';

export default function Audit() {
  const key = useSearch().get('of') ?? undefined;
  const trail = useTrail(key);
  return (
    <Page title="Audit trail" lead="Who changed a profile or a chat, and what it was before.">
      <Section title={key ? `Changes to ${key}` : 'Changes'} actions={key && <Link to="/audit">Show all</Link>}>
        <Trail trail={trail} onRolledBack={trail.reload} />
      </Section>
    </Page>
  );
}
