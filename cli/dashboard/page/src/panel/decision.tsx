import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Acting } from "../acting";
import type { Card, Evidence, TaskVerb } from "../api";
import { counted } from "../format";
import { noteOf, writtenComments, type Draft } from "./drafts";

interface Form {
  label: string;
  effect: string;
  field?: string;
  needsText?: boolean;
}

/** All but an approval say what they will do, before they do it. */
const forms: Record<Exclude<TaskVerb, "approve">, Form> = {
  answer: { label: "Answer", effect: "Its executor and its reviewer are told, and it goes on.", field: "Your answer", needsText: true },
  reject: { label: "Reject", effect: "Its worker is told why.", field: "What is wrong?", needsText: true },
  retry: { label: "Retry", effect: "It is done again, and so are the tasks that build on it.", field: "A note for its executor and its reviewer (optional)" },
  cancel: { label: "Cancel", effect: "Its processes are ended, and it fails without using up an attempt." },
  skip: { label: "Skip", effect: "It is set aside with the tasks that need it. A retry brings it back." },
  drop: { label: "Drop", effect: "Its work and that of its dependants leave the branch, and the rest is checked again. A retry brings it back." },
};

/** What the same do to a fan-out. */
const effectsOnItems: Partial<Record<TaskVerb, string>> = {
  answer: "Each item that asks this is told, and goes on.",
  retry: "The items that have failed, ask or were set aside are tried again. Those that are done stay so.",
  cancel: "The items that have not ended are stopped, and fail without using up an attempt. A retry takes them up again.",
  skip: "The items that are not done are set aside, with the tasks that need them. A retry brings them back.",
  drop: "The work of all items and of the tasks that build on them leaves the branch, and the rest is checked again. A retry brings it back.",
};

function effectOnItems(verb: TaskVerb, card: Card | undefined): string | undefined {
  return verb === "retry" && card?.[1] === "done"
    ? "Every item is done again, and so are the tasks that build on them. Any agent in them is paid again."
    : effectsOnItems[verb];
}

/** A task that a person has stopped has kept its work, which only a note makes it do again. */
function effectOfRetry(card: Card | undefined, hadPassed: boolean, hasNote: boolean): string {
  const isKept = card?.[1] === "skipped" || card?.[4] === "cancelled";
  if (!isKept) return forms.retry.effect;
  if (hasNote) return "With a note, its executor works on it again.";
  return hadPassed
    ? "Its work comes back as it was, with what was dropped with it. No agent is paid, unless it now conflicts or fails a check. With a note, it is done again."
    : "It goes on at the step that it was in.";
}

interface Props {
  run: string;
  evidence: Evidence;
  card: Card | undefined;
  /** Whether it was done when it was dropped. */
  hadPassed: boolean;
  acting: Acting;
  /** Whether the work that an approval would be for is on the page. */
  isShown: boolean;
  draft: Draft;
  onDraft: (draft: Draft | undefined) => void;
}

/** A task's buttons. */
export function Decision({ run, evidence, card, hadPassed, acting, isShown, draft, onDraft }: Props): JSX.Element {
  const { id: task, actions, subject, call, question, attempts, items_concerned } = evidence;
  const [opened, setOpened] = useState<keyof typeof forms>();
  const bar = useRef<HTMLFormElement>(null);
  const verb = opened && actions.includes(opened) ? opened : actions.includes("answer") ? "answer" : undefined;
  const form = verb && forms[verb];
  const comments = writtenComments(draft).length;
  const withComments = comments > 0 ? ` with ${counted(comments, "comment")}` : "";
  const text = form?.field ? noteOf(draft) : "";
  const itemsFor = (one: TaskVerb): string => (items_concerned?.[one] ? ` ${counted(items_concerned[one], "item")}` : "");
  const effect = verb && (items_concerned ? effectOnItems(verb, card) : verb === "retry" ? effectOfRetry(card, hadPassed, text !== "") : form?.effect);
  const isReady = !form?.needsText || text !== "";
  // The button that was pressed goes away, so the focus needs a place to be.
  const focusPanel = (): void => bar.current?.closest("aside")?.focus();
  const close = (): void => {
    focusPanel();
    setOpened(undefined);
  };
  const send = (chosen: TaskVerb): void => acting.send({ run, verb: chosen, task, text, subject, question }, () => {
    close();
    if (text) onDraft(undefined);
  });
  useLayoutEffect(() => {
    if (opened) bar.current?.querySelector<HTMLElement>("textarea, .cancel")?.focus();
  }, [opened]);

  const buttonFor = (one: TaskVerb): JSX.Element => one === "approve"
    ? (
      <button key={one} type="button" class={comments > 0 ? "" : "primary"} data-verb={one} disabled={!isShown || acting.isBusy} onClick={() => send(one)}>
        {call ? "Allow the call" : comments > 0 ? "Approve anyway" : `Approve attempt ${attempts.at(-1)?.n ?? 1}`}
      </button>
    )
    : (
      <button key={one} type="button" class={comments > 0 && forms[one].field ? "primary" : ""} data-verb={one} onClick={() => setOpened(one)}>
        {forms[one].label}{itemsFor(one)}{forms[one].field && (withComments || (draft.text.trim() && " with your text"))}…
      </button>
    );

  return (
    <form
      class="decide" ref={bar} aria-label={`Decide on ${task}`} aria-busy={acting.isBusy}
      onSubmit={(event) => { event.preventDefault(); if (verb && isReady) send(verb); }}
    >
      {acting.refusal && <p class="refusal" role="alert">{acting.refusal}</p>}
      {form?.field && (
        <textarea
          rows={2} aria-label={form.field} placeholder={form.field} value={draft.text}
          onInput={({ currentTarget }) => onDraft({ ...draft, text: currentTarget.value })}
          onKeyDown={({ key, ctrlKey, metaKey }) => {
            if (key === "Enter" && (ctrlKey || metaKey) && verb && isReady) send(verb);
            if (key === "Escape") close();
          }}
        />
      )}
      {form && <p class="quiet">{effect}</p>}
      <div class="buttons">
        {form && (
          <button key="send" type="submit" class={form.field ? "primary" : "danger"} disabled={!isReady || acting.isBusy}>
            {form.label}{verb && itemsFor(verb) ? `${itemsFor(verb)} of` : ""} {task}{form.field && withComments}
          </button>
        )}
        {form && verb !== "answer"
          ? <button key="cancel" type="button" class="cancel" onClick={close}>{verb === "cancel" ? "Back" : "Cancel"}</button>
          : actions.filter((one) => one !== verb).map(buttonFor)}
      </div>
    </form>
  );
}
