import type { JSX } from "preact";
import type { CardStatus, Runs, Summary, Worker } from "./api";
import { counted, dateAndTime, dollars, duration, wallClock } from "./format";
import { Inputs } from "./inputs";
import { Needs } from "./overview";
import { usePoll } from "./poll";
import { hrefOf } from "./route";
import type { Source } from "./source";
import { Badge, ProgressBar, statusOf } from "./status";

function describeSpend(runs: Runs["runs"]): string {
  const known = runs.reduce((sum, { usage }) => sum + (usage?.known_cost_usd ?? 0), 0);
  const isPartial = runs.some(({ usage, cost_usd }) => usage && cost_usd === null);
  return known > 0 ? `${isPartial ? "at least " : ""}${dollars(known)} in all` : "no known cost";
}

function countsOf({ status, progress }: Summary): Partial<Record<CardStatus, number>> {
  if (status === "running") return progress;
  const { running, reviewing, landing, ...rest } = progress;
  return { ...rest, interrupted: running + reviewing + landing };
}

function WorkerView({ summary: { run, now }, worker }: { summary: Summary; worker: Worker }): JSX.Element {
  const { task, role, id, attempt, model_calls, tool_calls, activity } = worker;
  const calls = activity.length > 0 ? `${counted(model_calls, "model call")}, ${counted(tool_calls, "tool call")}` : "";
  const facts = [`attempt ${attempt}`, duration(now - worker.started), calls, worker.spend];
  const lines = activity.map(({ text }) => text).join("\n") || worker.doing;
  return (
    <li class="worker">
      <p>
        <a href={hrefOf({ run, task })}>{task}</a> {role.replace("_", " ")} <code>{id}</code>{" "}
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
      </p>
      {lines && <pre tabIndex={0}>{lines}</pre>}
    </li>
  );
}

export function RunsView({ source }: { source: Source }): JSX.Element {
  const { value, error } = usePoll(() => source.runs(), 700, []);
  const live = value?.runs.filter(({ status }) => status === "running") ?? [];
  const ended = value?.runs.filter(({ status }) => status !== "running") ?? [];
  return (
    <>
      <header class="top">
        <h1>All runs</h1>
        {value && <span class="quiet">{counted(value.runs.length, "run")}, {live.length} live · {describeSpend(value.runs)}</span>}
      </header>
      {error && <p role="alert">{error}</p>}
      <main class="sheet runs">
        {value?.runs.length === 0 && <p>There are no runs. Start one with <code>tgrun PLAN</code>.</p>}
        {[...live, ...ended].map((run) => (
          <article key={run.run} data-run={run.run}>
            <header>
              <h2><a href={hrefOf({ run: run.run })}>{run.name}</a></h2>
              <Inputs summary={run} />
              <Badge status={statusOf(run, false, error !== undefined)} />
              <ProgressBar counts={countsOf(run)} />
              <span class="spacer" />
              <span>{run.spend}</span>
            </header>
            <p class="quiet"><code>{run.run}</code> · {dateAndTime(run.created)} · <span class="clock">{wallClock(run)}</span> · {run.workdir}</p>
            {run.status === "interrupted" && <p>To go on: <code>tgrun resume --run {run.run}</code></p>}
            <Needs summary={run} most={3} />
            <ul>{run.workers.map((worker) => <WorkerView key={worker.id} summary={run} worker={worker} />)}</ul>
          </article>
        ))}
        {value?.damaged.map((cause) => <p key={cause} class="cause">{cause}</p>)}
      </main>
    </>
  );
}
