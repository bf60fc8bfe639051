import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Attempt, AttemptStatus, Card, LogPiece, Step } from "../api";
import { counted } from "../format";
import { usePoll } from "../poll";
import type { Source } from "../source";
import { Badge, isWorking, type Status } from "../status";
import { ChangedFiles } from "./changes";
import { Fold } from "./fold";

/** A task at a moment of its run. */
export interface Moment {
  source: Source;
  run: string;
  task: string;
  /** What came after this event is not shown. */
  seq: number;
  isLatest: boolean;
  /** Whether an engine is known to hold the run. */
  isLive: boolean;
}

/** It opens at its end, where a failure says why, and stays there until the reader scrolls up. */
function Tail({ text, ...rest }: { text: string; class?: string }): JSX.Element {
  const box = useRef<HTMLPreElement>(null);
  const followsEnd = useRef(true);
  useLayoutEffect(() => {
    if (followsEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      {...rest} ref={box} tabIndex={0}
      onScroll={({ currentTarget: log }) => (followsEnd.current = log.scrollTop + log.clientHeight > log.scrollHeight - 8)}
    >
      {text}
    </pre>
  );
}

function LiveLog({ source, run, task, dispatch }: Moment & { dispatch: number }): JSX.Element {
  const maxCharacters = 100_000;
  const { value } = usePoll<LogPiece>(async (last) => {
    const more = await source.log(run, task, dispatch, last?.cursor ?? "");
    return { text: ((last?.text ?? "") + more.text).slice(-maxCharacters), cursor: more.cursor };
  }, 500, [dispatch]);
  return <Tail class="live" text={value?.text || "No output yet."} />;
}

function StepChanges({ source, run, task, dispatch }: Moment & { dispatch: number }): JSX.Element {
  const { value, error } = usePoll(() => source.changes(run, task, dispatch), null, [dispatch]);
  return value ? <ChangedFiles patches={value.files} /> : <p class="quiet">{error ?? "Loading…"}</p>;
}

export function StepView({ step, moment }: { step: Step; moment: Moment }): JSX.Element {
  const hasEnded = step.ended_seq !== null && step.ended_seq <= moment.seq;
  const isCutOff = !hasEnded && moment.isLatest && !moment.isLive;
  const showsOutput = hasEnded || isCutOff;
  const [look, sign] = isCutOff ? ["interrupted", "!"] : !hasEnded ? ["running", "▶"] : step.is_good ? ["done", "✓"] : ["failed", "✕"];
  const outcome = hasEnded ? [step.outcome, step.spend].filter(Boolean).join(" · ") : isCutOff ? "was last seen at work" : "has not ended";
  return (
    <li class={`step is-${look}`} data-role={step.role}>
      <p>
        <span class="sign" aria-hidden="true">{sign}</span> <b>{step.role.replace("_", " ")}</b>{" "}
        <code>{step.check ?? step.id}</code>{step.owner && <> of <b>{step.owner}</b></>} <span class="quiet">{outcome}</span>
      </p>
      {hasEnded && step.verdict && <p class="verdict"><b>{step.verdict}</b> {step.evidence}</p>}
      {showsOutput && step.output && (
        <Fold title={step.verdict ? "Whole review" : "Output"} open={!step.verdict}>
          {step.is_good ? <pre tabIndex={0}>{step.output}</pre> : <Tail text={step.output} />}
        </Fold>
      )}
      {hasEnded && step.has_changes && <Fold title="Diff"><StepChanges {...moment} dispatch={step.dispatch} /></Fold>}
      {showsOutput && step.activity.length > 0 && (
        <Fold title={`Activity, ${counted(step.activity.length, "line")}`} open={!step.output && !step.is_good}>
          <Tail class="activity" text={step.activity.map(({ text }) => text).join("\n")} />
        </Fold>
      )}
      {step.prompt && <Fold title="Prompt as sent"><pre tabIndex={0}>{step.prompt}</pre></Fold>}
      {!hasEnded && moment.isLatest && moment.isLive && <LiveLog {...moment} dispatch={step.dispatch} />}
    </li>
  );
}

/** The log leaves an attempt open for as long as it could go on, so its task says whether it does. */
function wordForOpen([, status, , , note]: Card, { isLatest, isLive }: Moment): Status {
  if (isWorking(status)) return "open";
  if (note === "dropped" || note === "cancelled") return note;
  return status === "failed" || (status === "pending" && isLatest && !isLive) ? "stopped" : status;
}

interface Props {
  attempt: Attempt;
  /** The attempt's at that moment, which a later retry does not change. */
  status: AttemptStatus;
  card: Card;
  /** Whether the task was done when it was dropped. */
  hadPassed: boolean;
  moment: Moment;
}

export function AttemptView({ attempt, status, card, hadPassed, moment }: Props): JSX.Element {
  const hasEnded = status !== "open";
  const steps = attempt.steps.filter(({ started_seq }) => started_seq <= moment.seq);
  // At a landing, another task may have run the check that failed it.
  const { culprit } = attempt;
  if (hasEnded && culprit && !steps.some(({ dispatch }) => dispatch === culprit.dispatch)) steps.push(culprit);
  return (
    <section class="attempt">
      <h3>Attempt {attempt.n} <Badge status={hasEnded ? status : wordForOpen(card, moment)} /></h3>
      {!hasEnded && hadPassed && <p>Its work had passed. The drop takes it off the branch, and keeps it for a retry.</p>}
      {hasEnded && attempt.failure && <p class="cause">{attempt.failure}</p>}
      <ol>{steps.map((step) => <StepView key={step.dispatch} step={step} moment={moment} />)}</ol>
      {(hasEnded || moment.isLatest) && attempt.is_approved && <p>Approved by a person.</p>}
    </section>
  );
}
