import { describeConnection } from '../../../text/connections.ts';
import { useData } from '../../app/data.ts';
import { useChanges } from '../../app/live.ts';
import { Item, Items } from '../../kit/items.tsx';
import { Section } from '../../kit/section.tsx';

/** Nothing, unless a command of the task went through the proxy. */
export function Connections({ taskId }: { taskId: string }) {
  const { data = [], reload } = useData('GET /tasks/:id/connections', { params: { id: taskId } });
  useChanges(reload);
  if (data.length === 0) return null;

  return (
    <Section title="Connections" lead="Where its commands went, as the proxy recorded it.">
      <Items>
        {data.map(({ callId, subject, connections }) => (
          <Item key={callId} title={<span className="mono truncate">{subject}</span>}>
            {connections.map(describeConnection).map((line) => (
              <p key={line} className="small connection">
                {line}
              </p>
            ))}
          </Item>
        ))}
      </Items>
    </Section>
  );
}
