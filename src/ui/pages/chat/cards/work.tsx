import { Fragment, useState } from 'react';
import { hasFailed } from '../../../../client/call-output.ts';
import type { Look } from '../../../../contracts/look.ts';
import { count } from '../../../../text/wording.ts';
import { useData } from '../../../app/data.ts';
import { useEvery } from '../../../app/live.ts';
import { Badge } from '../../../kit/badge.tsx';
import { Icon } from '../../../kit/icon.tsx';
import { Markdown } from '../../../markdown/markdown.tsx';
import type { Feed } from '../feed.ts';
import { Fold } from '../fold.tsx';
import type { Entry, Run } from '../transcript.ts';
import { CallRow } from './call.tsx';
import { Reasoning } from './reasoning.tsx';

const REFRESH_MS = 1000;

/** What a task's browser shows, or showed last. */
function Screen({ run: { taskId, open } }: { run: Run }) {
  const { data, reload } = useData('GET /tasks/:id/screen', { params: { id: taskId } });
  useEvery(REFRESH_MS, () => document.hidden || reload(), open || data?.live === true);

  if (!data?.frame) return null;
  const image = `/api/v1/tasks/${taskId}/screen/image?frame=${data.frame}`;
  return (
    <figure className="screen" aria-label="Browser">
      <figcaption>
        <Icon name="monitor" />
        <span className="truncate">{data.url}</span>
        <Badge tone={data.live ? 'accent' : 'neutral'}>{data.live ? 'Live' : 'Closed'}</Badge>
      </figcaption>
      <img src={image} alt="The browser's screen" />
    </figure>
  );
}

/** Such as "2 commands · 1 edit". Keeping the plan comes last, where a narrow screen cuts the line. */
function tally(looks: Look[]): string {
  const inOrder = looks.toSorted((a, b) => Number(a.shownAs === 'todos') - Number(b.shownAs === 'todos'));
  const groups = Map.groupBy(inOrder, ({ noun }) => noun);
  return Array.from(groups, ([noun, { length }]) => count(length, noun)).join(' · ');
}

/** Steps, folded into one line. The latest step of an open task shows anyway, as does a call that was cut off or that the reader opened. */
export function Work({ entries, run, outputs }: { entries: Entry[]; run: Run; outputs: Feed['outputs'] }) {
  const [unfolded, setUnfolded] = useState(false);
  const [opened, setOpened] = useState<Partial<Record<number, boolean>>>({});
  const calls = entries.filter((entry) => entry.kind === 'call');
  const failures = calls.filter(({ finished }) => hasFailed(finished)).length;

  const isLatest = ({ number }: Entry) => run.open && !run.waiting && number >= run.lastStep;
  const isCutOff = (entry: Entry) => entry.kind === 'call' && entry.finished?.halt === 'cut_off';
  const standsOut = (entry: Entry) => isLatest(entry) || isCutOff(entry) || opened[entry.number];
  const shown = entries.filter((entry) => unfolded || calls.length === 0 || standsOut(entry));

  function toggle(open: boolean): void {
    setUnfolded(open);
    if (!open) setOpened({});
  }

  function show(entry: Entry) {
    if (entry.kind === 'step') {
      return (
        <Fragment key={entry.number}>
          {entry.step.reasoning && <Reasoning text={entry.step.reasoning} />}
          {entry.step.text && <Markdown text={entry.step.text} />}
        </Fragment>
      );
    }
    const output = outputs[entry.started.callId];
    const isUnfinishedCommand = entry.started.look.shownAs === 'command' && (!entry.finished || isCutOff(entry));
    return (
      <CallRow
        key={entry.number}
        call={entry}
        liveOutput={output}
        open={opened[entry.number] ?? (isUnfinishedCommand || Boolean(output))}
        onToggle={(open) => setOpened({ ...opened, [entry.number]: open })}
      />
    );
  }

  return (
    <div aria-live="off">
      {calls.length > 0 && (
        <Fold open={unfolded} onToggle={toggle}>
          <Icon name="tool" />
          <span className="truncate">{tally(calls.map(({ started }) => started.look))}</span>
          {failures > 0 && <Badge tone="danger">{failures} failed</Badge>}
        </Fold>
      )}
      {shown.length > 0 && <div className="steps">{shown.map(show)}</div>}
      {calls.some(({ number }) => number === run.lastBrowsing) && <Screen run={run} />}
    </div>
  );
}
