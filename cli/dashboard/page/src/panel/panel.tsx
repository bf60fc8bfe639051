import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { useActing } from "../acting";
import type { Card, Evidence, Outline } from "../api";
import { fanOutOf, type FanOut } from "../fan_out";
import { usePoll } from "../poll";
import { Badge } from "../status";
import { AttemptView, StepView, type Moment } from "./attempts";
import { ChangedFiles, type Commenting } from "./changes";
import { Contract } from "./contract";
import { Decision } from "./decision";
import { emptyDraft, noteOf, useDrafts, type Draft } from "./drafts";
import { useFocusWhileOpen } from "./focus";
import { Items } from "./items";
import { Neighbours } from "./neighbours";
import { Unsent } from "./unsent";

/** What a person came for: why it failed, or what it asks. */
function Lead({ evidence, card, moment }: { evidence: Evidence; card: Card | undefined; moment: Moment }): JSX.Element {
  const failed = card?.[1] === "failed" && card[2].at(-1) === "failed" ? evidence.attempts[card[2].length - 1] : undefined;
  const cause = moment.isLatest ? evidence.cause : failed?.failure;
  return (
    <section class="lead">
      {cause && <p class="cause">{cause}</p>}
      {failed?.culprit && <ol><StepView key={failed.culprit.dispatch} step={failed.culprit} moment={moment} /></ol>}
      {moment.isLatest && evidence.question && <p class="question">{evidence.question}</p>}
      {moment.isLatest && evidence.call && <p class="question">Its worker wants to call {evidence.call}</p>}
      {moment.isLatest && evidence.commit && <p>Landed as <code>{evidence.commit.slice(0, 12)}</code></p>}
    </section>
  );
}

interface Props extends Moment {
  outline: Outline;
  cards: Map<string, Card>;
  fanOut: FanOut | undefined;
  /** Changes when there is more to know of the task. */
  version: unknown;
  /** Whether the task is dropped, and was done until then. */
  hadPassed: boolean;
  /** Whether nothing more starts until the run is resumed. */
  awaitsResume: boolean;
  onChoose: (task: string | undefined) => void;
}

export function TaskPanel({ outline, cards, fanOut, version, hadPassed, awaitsResume, onChoose, ...moment }: Props): JSX.Element {
  const { source, run, task, isLatest } = moment;
  const card = cards.get(task);
  const planned = outline.tasks.find(({ id }) => id === task);
  const item = fanOutOf(outline, task)?.items?.find(({ id }) => id === task);
  // A fan-out's buttons go by its items, which in a live run change too often to ask each time.
  const followsItems = fanOut !== undefined && isLatest && moment.isLive;
  const { value: evidence, error } = usePoll(
    () => source.evidence(run, task),
    followsItems ? 1000 : null,
    [version, followsItems, !followsItems && isLatest && JSON.stringify(fanOut?.counts)],
  );
  const wantsChanges = isLatest && evidence?.has_changes === true;
  const changes = usePoll(
    () => (wantsChanges ? source.changes(run, task, 0) : Promise.resolve(undefined)),
    null,
    [wantsChanges, evidence?.subject, evidence?.commit],
  );
  const files = changes.value?.subject === evidence?.subject ? changes.value?.files : undefined;
  const acting = useActing(source);
  const [isLarge, setLarge] = useState(false);
  const panel = useRef<HTMLElement>(null);
  useFocusWhileOpen(panel);

  const [drafts, changeDrafts] = useDrafts(run, task);
  const subject = evidence?.subject ?? "";
  const draft = drafts[subject] ?? emptyDraft;
  const setDraft = (next: Draft | undefined): void => changeDrafts({ [subject]: next });
  const mayAct = source.act !== null && isLatest;
  const commenting: Commenting | undefined = mayAct && !evidence?.call && evidence?.actions.some((verb) => verb === "retry" || verb === "reject")
    ? { comments: draft.comments, onChange: (key, comment) => setDraft({ ...draft, comments: { ...draft.comments, [key]: comment } }) }
    : undefined;
  const takesNote = evidence?.actions.some((verb) => verb === "retry" || verb === "reject" || verb === "answer") === true;
  const unsent = Object.entries(drafts).flatMap(([about, old]) => {
    if (!old || !noteOf(old) || (about === subject && takesNote)) return [];
    const use = (): void => changeDrafts({ [about]: undefined, [subject]: { ...draft, text: `${draft.text}\n\n${noteOf(old)}`.trim() } });
    return <Unsent key={about} draft={old} onChange={(next) => changeDrafts({ [about]: next })} onUse={takesNote ? use : undefined} />;
  });
  const isApproved = card?.[1] === "pending" && card[2].at(-1) === "open" && evidence?.attempts.at(-1)?.is_approved === true;

  return (
    <aside ref={panel} class={`evidence${isLarge ? " large" : ""}`} aria-label={`Evidence of ${task}`} tabIndex={-1}>
      <header>
        <div>
          <h2>{task} <span class="quiet">{item?.text ?? planned?.title}</span></h2>
          {card && <p><Badge status={card[1]} /> {[card[4], card[3]].filter(Boolean).join(" · ")}</p>}
        </div>
        <button class="enlarge" onClick={() => setLarge(!isLarge)}>{isLarge ? "Shrink" : "Enlarge"}</button>
        <button onClick={() => onChoose(undefined)} aria-label="Close the evidence" title={item ? undefined : "Key: Esc"}>✕</button>
      </header>
      <div class="body" tabIndex={0}>
        {error && !evidence && <p role="alert">{error}</p>}
        {evidence && <Lead evidence={evidence} card={card} moment={moment} />}
        {evidence && isLatest && !source.act && !source.isExport && evidence.next.length > 0 && <pre class="next">{evidence.next.join("\n")}</pre>}
        <Neighbours task={task} outline={outline} cards={cards} onChoose={onChoose} />
        {fanOut && planned && <Items run={run} task={planned} fanOut={fanOut} onChoose={onChoose} />}
        {wantsChanges && (
          <section class="work">
            <h3>Changes</h3>
            {files ? <ChangedFiles patches={files} commenting={commenting} /> : <p class="quiet">{changes.error ?? "Loading…"}</p>}
          </section>
        )}
        {evidence && (
          <>
            <h3>{evidence.prompt ? "Prompt" : "Command"}{fanOut && " for each item"}</h3>
            <pre tabIndex={0}>{evidence.prompt ?? evidence.run}</pre>
            <h3>Contract</h3>
            <Contract evidence={evidence} isLatest={isLatest} />
            {evidence.attempts.map((attempt, at) => {
              const status = card?.[2][at];
              return status && <AttemptView key={attempt.n} attempt={attempt} status={status} card={card} hadPassed={hadPassed} moment={moment} />;
            })}
          </>
        )}
      </div>
      {isLatest && awaitsResume && isApproved && (
        <p class="notice" role="status">It is approved, but the run stands still. {source.act ? "Resume" : <code>tgrun resume</code>} lands it.</p>
      )}
      {evidence && mayAct && !acting.isBusy && unsent}
      {evidence && mayAct && (evidence.actions.length > 0 || acting.refusal) && (
        <Decision
          key={evidence.subject} run={run} evidence={evidence} card={card} hadPassed={hadPassed} acting={acting} draft={draft} onDraft={setDraft}
          isShown={!evidence.has_changes || evidence.call !== null || files !== undefined}
        />
      )}
    </aside>
  );
}
