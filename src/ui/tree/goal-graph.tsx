import { inLayers, type StepState, stepStates } from '../../client/goals.ts';
import type { Descendant, GoalStep } from '../../contracts/delegation.ts';
import { Link } from '../app/router.tsx';
import { ACTIVITIES, type Tone } from '../kit/badge.tsx';
import { Spinner } from '../kit/icon.tsx';

const NODE = { width: 148, height: 66 };
const GAP = { x: 12, y: 30 };

const LOOKS: Record<StepState, { label: string; tone: Tone }> = {
  ...ACTIVITIES,
  ready: { label: 'Starting', tone: 'info' },
  blocked: { label: 'Later', tone: 'neutral' },
  skipped: { label: 'Skipped', tone: 'neutral' },
};

const span = (count: number, size: number, gap: number) => count * (size + gap) - gap;

/** Each step goes below those that it needs, in centred rows. */
function layOut(plan: GoalStep[]) {
  const rows = inLayers(plan);
  const width = span(Math.max(...rows.map((row) => row.length)), NODE.width, GAP.x);
  const nodes = rows.flatMap((row, rowNumber) =>
    row.map((step, position) => ({
      ...step,
      left: (width - span(row.length, NODE.width, GAP.x)) / 2 + position * (NODE.width + GAP.x),
      top: rowNumber * (NODE.height + GAP.y),
    })),
  );
  return { nodes, width, height: span(rows.length, NODE.height, GAP.y) };
}

function curve(from: { left: number; top: number }, to: { left: number; top: number }): string {
  const [x1, y1, x2, y2] = [from.left + NODE.width / 2, from.top + NODE.height, to.left + NODE.width / 2, to.top];
  return `M${x1} ${y1}C${x1} ${y1 + GAP.y * 0.7} ${x2} ${y2 - GAP.y * 0.7} ${x2} ${y2}`;
}

export function GoalGraph({ plan, steps }: { plan: GoalStep[]; steps: Descendant[] }) {
  const childFor = (id: string) => steps.findLast(({ handle }) => handle === id);
  const states = stepStates(plan, (id) => childFor(id)?.activity);
  const { nodes, width, height } = layOut(plan);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide graph scrolls, also by keyboard
    <figure className="goal" aria-label="Steps of the goal" tabIndex={0}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          {nodes.flatMap((to) =>
            nodes
              .filter(({ id }) => to.after.includes(id))
              .map((from) => (
                <path key={`${from.id} ${to.id}`} d={curve(from, to)} data-done={states.get(from.id) === 'done'} />
              )),
          )}
        </svg>
        {nodes.map(({ id, task, left, top }) => {
          const state = states.get(id) ?? 'blocked';
          const child = childFor(id);
          return (
            <div
              key={id}
              className={`goal-step tone-${LOOKS[state].tone}`}
              data-state={state}
              style={{ left, top, ...NODE }}
              title={task}
            >
              <strong className="truncate">{child ? <Link to={`/c/${child.conversationId}`}>{id}</Link> : id}</strong>
              <span className="truncate">{child?.doing || task}</span>
              <span>
                {state === 'running' && <Spinner />} {LOOKS[state].label}
              </span>
            </div>
          );
        })}
      </div>
    </figure>
  );
}
