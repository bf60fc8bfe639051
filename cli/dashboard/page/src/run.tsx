import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { RunButton } from "./acting";
import type { Card, CardStatus, Outline, Summary } from "./api";
import { countsOf, fanOutOf, folded } from "./fan_out";
import { Feed, Slider } from "./feed";
import { dateAndTime, dollars, timeOfDay, wallClock } from "./format";
import { Graph } from "./graph/graph";
import { cardsAt, extended, wasDoneUntilDropped, type History } from "./history";
import { Inputs } from "./inputs";
import { OverviewView } from "./overview";
import { TaskPanel } from "./panel/panel";
import { usePoll } from "./poll";
import { ResultsView } from "./results";
import { goTo, hrefOf, type Route } from "./route";
import type { Source } from "./source";
import { Badge, isWorking, ProgressBar, statusOf, wordForWorking } from "./status";

const pollMs = 400;

/** A stop makes a task pending in the log, though it still waits for its approval. */
function withApprovals({ overview }: Summary, cards: Map<string, Card>): Map<string, Card> {
  for (const { kind, task } of overview.needs) {
    const card = cards.get(task);
    if (kind === "approval" && card?.[1] === "pending") cards.set(task, [task, "waiting", card[2], card[3], "for approval", card[5]]);
  }
  return cards;
}

function withWorkingAs(word: CardStatus | undefined, cards: Map<string, Card>): Map<string, Card> {
  if (!word) return cards;
  for (const [id, status, attempts, cost, , usd] of cards.values()) {
    if (isWorking(status)) cards.set(id, [id, word, attempts, cost, "", usd]);
  }
  return cards;
}

interface Props {
  source: Source;
  route: Route;
  history: History;
  /** The server is not to be heard, so what is shown may be over. */
  isStale: boolean;
}

function RunView({ source, route, history: { summary, outline, frames }, isStale }: Props): JSX.Element {
  const { task } = route;
  const [replayed, setReplayed] = useState<number | null>(null);
  const showsResults = route.view === "results";
  const isLatest = replayed === null || showsResults;
  const seq = isLatest ? frames.length : replayed;
  const status = statusOf(summary, source.isExport, isStale);
  const isLive = status === "running" || status === "paused";
  const word = isLatest ? wordForWorking(summary, source.isExport) : undefined;
  const logged = useMemo(() => {
    const all = withWorkingAs(word, cardsAt(frames, seq));
    return isLatest && summary.status !== "running" ? withApprovals(summary, all) : all;
  }, [frames, seq, word, isLatest]);
  const { cards, fanOuts } = useMemo(() => folded(outline, logged), [outline, logged]);
  const planned = outline.tasks.flatMap((one) => [one, ...(one.items ?? [])]).map(({ id }) => logged.get(id)).filter((card) => card !== undefined);
  const failed = planned.filter((card) => card[1] === "failed" && card[4] !== "cancelled").map(([id]) => id);
  const hadPassed = useMemo(() => task !== undefined && wasDoneUntilDropped(frames, seq, task), [frames, seq, task]);
  const choose = (chosen: string | undefined): void => goTo({ ...route, task: chosen });
  const isMoving = isLive || !isLatest;
  // The clock ticks without the graph being drawn again.
  const graph = useMemo(
    () => <Graph outline={outline} cards={cards} fanOuts={fanOuts} chosen={fanOutOf(outline, task)?.id ?? task} isMoving={isMoving} onChoose={choose} />,
    [outline, cards, task, isMoving, route.view],
  );
  const budget = summary.budget_usd === null ? "" : `budget ${dollars(summary.budget_usd)}`;

  useEffect(() => {
    document.title = `${status} · ${summary.name} · tgrun`;
    const onKey = ({ key, target }: KeyboardEvent): void => {
      if (key === "Escape" && task !== undefined && !(target instanceof HTMLTextAreaElement)) choose(fanOutOf(outline, task)?.id);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (
    <div class={`run${task === undefined ? "" : " has-panel"}${isStale ? " is-stale" : ""}`}>
      <header class="top">
        <h1 title={`Run ${summary.run}`}>{summary.name}</h1>
        <Inputs summary={summary} />
        {isLatest ? <Badge status={status} /> : <span class="badge is-waiting">replay</span>}
        <div class="standing">
          <ProgressBar counts={countsOf(planned)} />
          {isLatest && <span class="totals">{[wallClock(summary), summary.spend, budget].filter(Boolean).join(" · ")}</span>}
        </div>
        <nav>
          <a href={hrefOf({ ...route, view: undefined })} aria-current={!showsResults && "page"}>Graph</a>
          <a href={hrefOf({ ...route, view: "results" })} aria-current={showsResults && "page"}>Results</a>
          {!source.isExport && <a href={hrefOf({ view: "runs" })}>All runs</a>}
        </nav>
        {isLatest && !isStale && <RunButton source={source} summary={summary} failed={failed} />}
      </header>
      {status === "snapshot" && <p class="notice">This was exported on {dateAndTime(summary.now)}, before the run had ended.</p>}
      {isLatest && status === "interrupted" && !summary.cause && (
        <p class="notice">
          Its engine is gone, and nothing runs. {!source.isExport && <>To go on: <code>tgrun resume --run {summary.run}</code></>}
        </p>
      )}
      {isLatest && summary.cause && <p class="notice">Stopped: {summary.cause}</p>}
      {isLatest && <OverviewView summary={summary} hasCommands={!source.isExport} />}
      {frames.slice(seq).some((frame) => frame.edits_plan) && (
        <p class="notice">The plan was edited after this event. The graph, the prompts and the contracts shown are the latest.</p>
      )}
      <main class="split">
        {showsResults ? <ResultsView source={source} summary={summary} outline={outline} cards={cards} onChoose={choose} /> : graph}
        {task !== undefined && (
          <TaskPanel
            key={task} source={source} run={summary.run} task={task} seq={seq} isLatest={isLatest} isLive={isLive}
            outline={outline} cards={cards} fanOut={fanOuts.get(task)} hadPassed={hadPassed}
            awaitsResume={summary.status !== "running" || summary.paused} onChoose={choose}
            version={`${summary.status} ${frames.findLastIndex((frame) => (frame.task ?? task) === task)}`}
          />
        )}
        {!showsResults && (
          <Feed
            frames={frames} seq={seq} isHidden={task !== undefined}
            onPick={(at, about) => { setReplayed(at < frames.length ? at : null); choose(about); }}
          />
        )}
      </main>
      {!showsResults && <Slider frames={frames} seq={seq} onMove={setReplayed} />}
    </div>
  );
}

export function Run({ source, route, run }: { source: Source; route: Route; run: string }): JSX.Element {
  const heardAt = useRef(0);
  const { value: history, error } = usePoll<History>(
    async (last) => {
      const update = await source.update(run, last?.frames.length ?? 0);
      heardAt.current = update.summary.now;
      return extended(last, update);
    },
    source.isExport ? null : pollMs,
    [],
  );
  return (
    <>
      {error && (
        <p role="alert">
          {error} {history ? `The run is shown as it was at ${timeOfDay(heardAt.current)}.` : <a href={hrefOf({ view: "runs" })}>All runs</a>}
        </p>
      )}
      {history && <RunView source={source} route={{ ...route, run }} history={history} isStale={error !== undefined} />}
    </>
  );
}
