import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Overview, Summary } from "./api";
import { counted } from "./format";
import { hrefOf } from "./route";

const looks: Record<Overview["needs"][number]["kind"], [name: string, tone: string]> = {
  question: ["Question", "waiting"],
  approval: ["Approval", "waiting"],
  call: ["Tool call", "waiting"],
  failure: ["Failed", "failed"],
  unverified: ["Unverified", "pending"],
};

/** The items of a fan-out that need the same have one line, which leads to their list. */
function linesOf(needs: Overview["needs"]): Overview["needs"] {
  return needs.flatMap((need, at) => {
    const { kind, task, text, item_of, items_alike = 1 } = need;
    if (item_of === undefined || items_alike === 1) return [need];
    const isFirst = needs.findIndex((other) => other.kind === kind && other.item_of === item_of) === at;
    return isFirst ? [{ ...need, task: item_of, text: `${items_alike} items, such as ${task}: ${text}` }] : [];
  });
}

const countOf = (lines: Overview["needs"]): number => lines.reduce((sum, { items_alike = 1 }) => sum + items_alike, 0);

/** A line for each task that needs a person, which leads to its panel. */
export function Needs({ summary: { run, overview }, most }: { summary: Summary; most: number }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const [needs, needs_count] = [linesOf(overview.needs), overview.needs_count];
  const shown = showsAll || needs.length <= most + 1 ? needs : needs.slice(0, most);
  return (
    <ul class="needs">
      {shown.map(({ kind, task, text }) => (
        <li key={`${kind} ${task}`}>
          <a href={hrefOf({ run, task })} class={`is-${looks[kind][1]}`}>
            <span class="kind">{looks[kind][0]}</span> <b>{task}</b> <span class="text">{text}</span>
          </a>
        </li>
      ))}
      {shown.length < needs.length && (
        <li><button class="link" onClick={() => setShowsAll(true)}>and {needs_count - countOf(shown)} more</button></li>
      )}
      {showsAll && needs_count > countOf(needs) && <li class="quiet">and {needs_count - countOf(needs)} more</li>}
    </ul>
  );
}

/** What needs the person, what is ready, what it has cost, and what to type next. */
export function OverviewView({ summary, hasCommands }: { summary: Summary; hasCommands: boolean }): JSX.Element {
  const { needs_count, ready, ready_count, cost, next } = summary.overview;
  const named = 3;
  return (
    <section class="overview" aria-label="Summary">
      <div class="for-you">
        <h2>Needs you{needs_count > 0 && <span class="count">{needs_count}</span>}</h2>
        {needs_count > 0 ? <Needs summary={summary} most={3} /> : <p class="quiet">Nothing</p>}
      </div>
      <div class="ready">
        <h2>Ready</h2>
        <p>{ready.length === 0 ? <span class="quiet">Nothing yet</span> : ready.length > named ? counted(ready_count, "task") : ready.join(", ")}</p>
        {cost && <p class="quiet">Cost: {cost}</p>}
      </div>
      {hasCommands && next && (
        <div class="next-step">
          <h2>Next</h2>
          <p>{next.text}</p>
          <code>{next.command}</code>
        </div>
      )}
    </section>
  );
}
