import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { noteOf, type Draft } from "./drafts";

interface Props {
  draft: Draft;
  onChange: (draft: Draft | undefined) => void;
  /** Absent while the task takes no note. */
  onUse: (() => void) | undefined;
}

/** What a person wrote before the task moved on. It is sent only if they say so, as its lines may be gone. */
export function Unsent({ draft, onChange, onUse }: Props): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  // Whoever was typing has just lost their box, and goes on in this one.
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.value = noteOf(draft);
    if (document.activeElement === document.body) box.current.focus();
  }, []);
  return (
    <section class="unsent">
      <p role="status">The task has moved on since you wrote this, and it was not sent.</p>
      <textarea
        ref={box} rows={3} aria-label="What you wrote earlier"
        onInput={({ currentTarget }) => onChange({ text: currentTarget.value, comments: {} })}
      />
      <div class="buttons">
        {onUse && <button class="use" onClick={onUse}>Add to my next note</button>}
        <button onClick={() => onChange(undefined)}>Discard</button>
      </div>
    </section>
  );
}
