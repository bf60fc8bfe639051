import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { useActing } from "../acting";
import type { Card, Evidence, Outline } from "../api";
import { usePoll } from "../poll";
import { Badge } from "../status";
import { AttemptView, StepView, type Moment } from "./attempts";
import { ChangedFiles, type Commenting } from "./changes";
import { Contract } from "./contract";
import { Decision } from "./decision";
import { emptyDraft, type Draft, type Drafts } from "./drafts";
import { useFocusWhileOpen } from "./focus";
import { Neighbours } from "./neighbours";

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
  /** Changes when there is more to know of the task. */
  version: unknown;
  drafts: Drafts;
  onDrafts: (change: (drafts: Drafts) => Drafts) => void;
  onChoose: (task: string | undefined) => void;
}

export function TaskPanel({ outline, cards, version, drafts, onDrafts, onChoose, ...moment }: Props): JSX.Element {
  const { source, run, task, isLatest } = moment;
  const card = cards.get(task);
  const { value: evidence, error } = usePoll(() => source.evidence(run, task), null, [version]);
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

  const draftKey = `${task} ${evidence?.subject ?? ""}`;
  const draft = drafts[draftKey] ?? emptyDraft;
  const setDraft = (next: Draft): void => onDrafts((all) => ({ ...all, [draftKey]: next }));
  const mayAct = source.act !== null && isLatest;
  const commenting: Commenting | undefined = mayAct && !evidence?.call && evidence?.actions.some((verb) => verb === "retry" || verb === "reject")
    ? { comments: draft.comments, onChange: (key, comment) => setDraft({ ...draft, comments: { ...draft.comments, [key]: comment } }) }
    : undefined;

  return (
    <aside ref={panel} class={`evidence${isLarge ? " large" : ""}`} aria-label={`Evidence of ${task}`} tabIndex={-1}>
      <header>
        <div>
          <h2>{task} <span class="quiet">{outline.tasks.find(({ id }) => id === task)?.title}</span></h2>
          {card && <p><Badge status={card[1]} /> {[card[4], card[3]].filter(Boolean).join(" · ")}</p>}
        </div>
        <button class="enlarge" onClick={() => setLarge(!isLarge)}>{isLarge ? "Shrink" : "Enlarge"}</button>
        <button onClick={() => onChoose(undefined)} aria-label="Close the evidence" title="Key: Esc">✕</button>
      </header>
      <div class="body" tabIndex={0}>
        {error && !evidence && <p role="alert">{error}</p>}
        {evidence && <Lead evidence={evidence} card={card} moment={moment} />}
        {evidence && isLatest && !source.act && !source.isExport && evidence.next.length > 0 && <pre class="next">{evidence.next.join("\n")}</pre>}
        <Neighbours task={task} outline={outline} cards={cards} onChoose={onChoose} />
        {wantsChanges && (
          <section class="work">
            <h3>Changes</h3>
            {files ? <ChangedFiles patches={files} commenting={commenting} /> : <p class="quiet">{changes.error ?? "Loading…"}</p>}
          </section>
        )}
        {evidence && (
          <>
            <h3>{evidence.prompt ? "Prompt" : "Command"}</h3>
            <pre tabIndex={0}>{evidence.prompt ?? evidence.run}</pre>
            <h3>Contract</h3>
            <Contract evidence={evidence} />
            {evidence.attempts.map((attempt, at) => {
              const status = card?.[2][at];
              return status && <AttemptView key={attempt.n} attempt={attempt} status={status} moment={moment} />;
            })}
          </>
        )}
      </div>
      {evidence && mayAct && (evidence.actions.length > 0 || acting.refusal) && (
        <Decision
          key={evidence.subject} run={run} evidence={evidence} acting={acting} draft={draft} onDraft={setDraft}
          isShown={!evidence.has_changes || evidence.call !== null || files !== undefined}
        />
      )}
    </aside>
  );
}
