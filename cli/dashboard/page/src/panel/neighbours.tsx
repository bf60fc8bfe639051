import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Card, Outline } from "../api";
import { fanOutOf } from "../fan_out";
import { Badge } from "../status";

const maxShown = 8;

interface Props {
  cards: Map<string, Card>;
  onChoose: (task: string) => void;
}

function TaskList({ title, ids, cards, onChoose }: Props & { title: string; ids: string[] }): JSX.Element | null {
  const [showsAll, setShowsAll] = useState(false);
  const present = ids.flatMap((id) => { const card = cards.get(id); return card ? [card] : []; });
  if (present.length === 0) return null;
  return (
    <div>
      <dt>{title}</dt>
      {(showsAll ? present : present.slice(0, maxShown)).map(([id, status]) => (
        <dd key={id}><button onClick={() => onChoose(id)}>{id} <Badge status={status} /></button></dd>
      ))}
      {!showsAll && present.length > maxShown && (
        <dd><button class="link" onClick={() => setShowsAll(true)}>and {present.length - maxShown} more</button></dd>
      )}
    </div>
  );
}

/** The tasks on either side of one, with their statuses. */
export function Neighbours({ task, outline, ...rest }: Props & { task: string; outline: Outline }): JSX.Element {
  const { tasks } = outline;
  const fanOut = fanOutOf(outline, task);
  const own = (fanOut ?? tasks.find(({ id }) => id === task))?.deps ?? [];
  const isDone = (id: string): boolean => rest.cards.get(id)?.[1] === "done";
  return (
    <dl class="neighbours">
      <TaskList {...rest} title="Item of" ids={fanOut ? [fanOut.id] : []} />
      <TaskList {...rest} title="Waits for" ids={own.filter((id) => !isDone(id))} />
      <TaskList {...rest} title="Builds on" ids={own.filter(isDone)} />
      <TaskList {...rest} title="Needed by" ids={tasks.filter(({ deps }) => deps.includes(task)).map(({ id }) => id)} />
    </dl>
  );
}
