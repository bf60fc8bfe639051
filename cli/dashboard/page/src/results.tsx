import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Card, Outline, Results, Summary } from "./api";
import { duration, timeOfDay } from "./format";
import { usePoll } from "./poll";
import type { Source } from "./source";
import { Timeline } from "./timeline";

const maxListed = 100;

function Figure({ name, value, hint }: { name: string; value: string; hint: string }): JSX.Element {
  return <div><dt>{name}</dt><dd>{value}</dd><dd class="quiet">{hint}</dd></div>;
}

/** A fan-out's row is the sum of its items'. */
function foldedCosts(tasks: Results["tasks"], fanOutByItem: Map<string, string>, cards: Map<string, Card>): Results["tasks"] {
  const rows = new Map(tasks.filter(({ id }) => !fanOutByItem.has(id)).map((task) => [task.id, { ...task }]));
  for (const { id, work_ms, cost_usd } of tasks) {
    const row = rows.get(fanOutByItem.get(id) ?? "");
    if (!row) continue;
    row.work_ms += work_ms;
    row.cost_usd = (row.cost_usd ?? 0) + (cost_usd ?? 0);
    row.cost = cards.get(row.id)?.[3] ?? "";
  }
  return [...rows.values()];
}

function Costs({ tasks, onChoose }: { tasks: Results["tasks"]; onChoose: (task: string) => void }): JSX.Element {
  const sorted = tasks.toSorted((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || b.work_ms - a.work_ms);
  const most = sorted[0]?.cost_usd ?? 0;
  return (
    <table class="costs">
      <thead><tr><th>Task</th><th class="number">Time</th><th class="number">Cost</th><td /></tr></thead>
      <tbody>
        {sorted.slice(0, maxListed).map(({ id, work_ms, cost, cost_usd }) => (
          <tr key={id}>
            <td><button class="link" onClick={() => onChoose(id)}>{id}</button></td>
            <td class="number">{duration(work_ms)}</td>
            <td class="number">{cost || "none"}</td>
            <td class="wide">{most > 0 && <span class="share" style={{ width: `${(100 * (cost_usd ?? 0)) / most}%` }} />}</td>
          </tr>
        ))}
        {sorted.length > maxListed && <tr><td colSpan={4} class="quiet">and {sorted.length - maxListed} more</td></tr>}
      </tbody>
    </table>
  );
}

interface Props {
  source: Source;
  summary: Summary;
  outline: Outline;
  cards: Map<string, Card>;
  onChoose: (task: string) => void;
}

export function ResultsView({ source, summary, outline, cards, onChoose }: Props): JSX.Element {
  const fanOutByItem = useMemo(() => new Map(outline.tasks.flatMap(({ id, items = [] }) => items.map((item) => [item.id, id]))), [outline]);
  const { value: results, error } = usePoll(() => source.results(summary.run), null, [summary.seq]);
  if (!results) return <section class="sheet">{error && <p role="alert">{error}</p>}</section>;
  const path = results.critical_path;
  return (
    <section class="sheet results" aria-label="Results">
      <dl class="figures">
        <Figure name="Wall clock" value={duration(results.wall_ms)} hint="while an engine held the run" />
        <Figure name="Agent time" value={duration(results.agent_ms)} hint="workers, as executor or reviewer" />
        <Figure name="Work time" value={duration(results.work_ms)} hint="all steps, added up" />
        <Figure name="Parallelism" value={results.parallelism === null ? "none" : `${results.parallelism.toFixed(2)}×`} hint="work time ÷ wall clock" />
        <Figure name="Critical path" value={duration(results.critical_path_ms)} hint="the slowest chain of tasks" />
      </dl>
      {summary.status === "running" && <p class="quiet">As of the last event, at {timeOfDay(summary.updated)}.</p>}
      <h2>Critical path</h2>
      <ol class="path">
        {path.slice(0, maxListed).map((id) => <li key={id}><button class="link" onClick={() => onChoose(id)}>{id}</button></li>)}
        {path.length > maxListed && <li>{path.length - maxListed} more</li>}
      </ol>
      <h2>Timeline</h2>
      <Timeline results={results} fanOutByItem={fanOutByItem} onChoose={onChoose} />
      <h2>Cost by task</h2>
      <Costs tasks={foldedCosts(results.tasks, fanOutByItem, cards)} onChoose={onChoose} />
    </section>
  );
}
