import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Card, CardStatus, Task } from "../api";
import { byUrgency, type FanOut } from "../fan_out";
import { counted } from "../format";
import { Badge, Bar } from "../status";

const pageSize = 100;

/** To wait for a provider needs nobody. */
function rankOf([, status, , , note]: Card): number {
  const isForPerson = /^for (approval|an answer)/.test(note);
  if (status === "done" && note === "unverified") return byUrgency.indexOf("done") - 0.5;
  return byUrgency.indexOf(status === "waiting" && !isForPerson ? "blocked" : status);
}

interface Filter {
  search: string;
  status?: CardStatus;
  most: number;
}

/** By run and fan-out, so that whoever comes back from an item finds the list as they left it. */
const filters = new Map<string, Filter>();

interface Props {
  run: string;
  task: Task;
  fanOut: FanOut;
  onChoose: (task: string) => void;
}

/** A fan-out's items, those that need a person first. */
export function Items({ run, task, fanOut: { items, counts, total, hasList }, onChoose }: Props): JSX.Element {
  const key = `${run} ${task.id}`;
  const [filter, setFilter] = useState(filters.get(key) ?? { search: "", most: pageSize });
  useEffect(() => void filters.set(key, filter), [filter]);
  const only = filter.status && counts[filter.status] ? filter.status : undefined;
  const wanted = filter.search.trim().toLowerCase();
  const found = items
    .filter(({ text, card }) => (!only || card[1] === only) && (text.toLowerCase().includes(wanted) || card[0].toLowerCase().includes(wanted)))
    .map((item) => ({ ...item, rank: rankOf(item.card) }))
    .sort((a, b) => a.rank - b.rank);
  return (
    <section class="items">
      <h3>{total > 0 ? counted(total, "item") : "Items"}{total > 0 && task.source && <span class="quiet"> from {task.source}</span>}</h3>
      {total === 0 && <p>{hasList ? "Its list is empty, so there is nothing to do." : `They will come from the report of ${task.source ?? "its dependency"}.`}</p>}
      {total > 0 && (
        <>
          <Bar counts={counts} />
          <div class="filters">
            {byUrgency.filter((status) => counts[status]).map((status) => (
              <button
                key={status} data-status={status} aria-pressed={status === only}
                onClick={() => setFilter({ ...filter, status: status === only ? undefined : status, most: pageSize })}
              >
                <Badge status={status} /> {counts[status]}
              </button>
            ))}
            <input
              type="search" placeholder="Find an item" aria-label="Find an item" value={filter.search}
              onInput={({ currentTarget }) => setFilter({ ...filter, search: currentTarget.value, most: pageSize })}
            />
          </div>
          {found.length === 0 && <p class="quiet">No item matches.</p>}
        </>
      )}
      <ol>
        {found.slice(0, filter.most).map(({ text, card: [id, status, attempts, cost, note] }) => (
          <li key={id}>
            <button data-item={id} title={text} onClick={() => onChoose(id)}>
              <Badge status={status} /> <code>{text}</code>{" "}
              <span class="quiet">
                {[note === "unlisted" ? "no longer listed" : note, attempts.length > 1 && counted(attempts.length, "attempt"), cost].filter(Boolean).join(" · ")}
              </span>
            </button>
          </li>
        ))}
      </ol>
      {found.length > filter.most && (
        <button class="link" onClick={() => setFilter({ ...filter, most: filter.most + pageSize })}>and {found.length - filter.most} more</button>
      )}
    </section>
  );
}
