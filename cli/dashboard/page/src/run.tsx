import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Card, Outline, Summary, TaskStatus } from "./api";
import { EvidencePanel } from "./evidence";
import { Feed, Slider } from "./feed";
import { dollars, duration } from "./format";
import { Graph } from "./graph/graph";
import { cardsAt, extended, type History } from "./history";
import { useNow, usePoll } from "./poll";
import { Questions } from "./questions";
import { ResultsView } from "./results";
import { goTo, hrefOf, type Route } from "./route";
import type { Source } from "./source";
import { ProgressBar, RunBadge } from "./status";

const pollMs = 400;

function countsOf(outline: Outline, cards: Map<string, Card>): Partial<Record<TaskStatus, number>> {
  const counts: Partial<Record<TaskStatus, number>> = {};
  for (const { id } of outline.tasks) {
    const status = cards.get(id)?.[1];
    if (status) counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}

function Totals({ summary, ticks }: { summary: Summary; ticks: boolean }): JSX.Element {
  const now = useNow(ticks);
  const elapsed = ticks ? Math.floor((summary.wall_ms + Math.max(0, now - summary.updated)) / 1000) * 1000 : summary.wall_ms;
  const budget = summary.budget_usd === null ? "" : `budget ${dollars(summary.budget_usd)}`;
  return <span class="totals">{[duration(elapsed), summary.spend, budget].filter(Boolean).join(" · ")}</span>;
}

function RunView({ source, route, history }: { source: Source; route: Route; history: History }): JSX.Element {
  const { summary, outline, frames } = history;
  const { task } = route;
  const [replayed, setReplayed] = useState<number | null>(null);
  const showsResults = route.view === "results";
  const isLatest = replayed === null || showsResults;
  const seq = isLatest ? frames.length : replayed;
  const isLive = summary.status === "running" && !source.isExport;
  const cards = useMemo(() => cardsAt(frames, seq), [frames, seq]);
  const choose = (chosen: string | undefined): void => goTo({ ...route, task: chosen });

  useEffect(() => {
    document.title = `${summary.status} · ${summary.name} · tgrun`;
    const onKey = (event: KeyboardEvent): void => {
      if (event.key === "Escape" && task !== undefined) choose(undefined);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (
    <>
      <header class="top">
        <h1 title={`Run ${summary.run}`}>{summary.name}</h1>
        {isLatest ? <RunBadge summary={summary} /> : <span class="badge is-waiting">replay</span>}
        <ProgressBar counts={countsOf(outline, cards)} />
        {isLatest && <Totals summary={summary} ticks={isLive} />}
        <span class="spacer" />
        <nav>
          <a href={hrefOf({ ...route, view: undefined })} aria-current={!showsResults && "page"}>Graph</a>
          <a href={hrefOf({ ...route, view: "results" })} aria-current={showsResults && "page"}>Results</a>
          {!source.isExport && <a href={hrefOf({ view: "runs" })}>All runs</a>}
        </nav>
      </header>
      {isLatest && summary.cause && <p class="notice">Stopped: {summary.cause}</p>}
      {isLatest && <Questions summary={summary} />}
      {frames.slice(seq).some((frame) => frame.edits_plan) && (
        <p class="notice">The plan was edited after this event. The graph, the prompts and the contracts shown are the latest.</p>
      )}
      <main class="split">
        {showsResults
          ? <ResultsView source={source} summary={summary} onChoose={choose} />
          : <Graph outline={outline} cards={cards} chosen={task} isMoving={isLive || !isLatest} onChoose={choose} />}
        {task !== undefined && (
          <EvidencePanel
            key={task} source={source} run={summary.run} task={task} seq={seq} isLatest={isLatest} card={cards.get(task)}
            title={outline.tasks.find(({ id }) => id === task)?.title ?? ""} onClose={() => choose(undefined)}
            version={frames.findLastIndex((frame) => (frame.task ?? task) === task)}
          />
        )}
        {task === undefined && !showsResults && (
          <Feed frames={frames} seq={seq} onPick={(at, about) => { setReplayed(at < frames.length ? at : null); choose(about); }} />
        )}
      </main>
      {!showsResults && <Slider frames={frames} seq={seq} onMove={setReplayed} />}
    </>
  );
}

export function Run({ source, route, run }: { source: Source; route: Route; run: string }): JSX.Element {
  const { value: history, error } = usePoll<History>(
    async (last) => extended(last, await source.update(run, last?.frames.length ?? 0)),
    source.isExport ? null : pollMs,
    [],
  );
  return (
    <>
      {error && <p role="alert">{error} {!history && <a href={hrefOf({ view: "runs" })}>All runs</a>}</p>}
      {history && <RunView source={source} route={{ ...route, run }} history={history} />}
    </>
  );
}
