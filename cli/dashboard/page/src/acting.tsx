import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Action, Summary } from "./api";
import { counted } from "./format";
import { messageOf } from "./poll";
import type { Source } from "./source";

export interface Acting {
  isBusy: boolean;
  /** In the engine's words. */
  refusal: string | null;
  send: (action: Action, onDone?: () => void) => void;
}

/** Sends one action at a time. The page does not guess at what came of it, but waits for the log. */
export function useActing({ act }: Source): Acting {
  const [state, setState] = useState({ isBusy: false, refusal: null as string | null });
  const send: Acting["send"] = (action, onDone) => {
    if (!act || state.isBusy) return;
    setState({ isBusy: true, refusal: null });
    act(action).then(
      () => {
        setState({ isBusy: false, refusal: null });
        onDone?.();
      },
      (error: unknown) => setState({ isBusy: false, refusal: messageOf(error) }),
    );
  };
  return { ...state, send };
}

interface Props {
  source: Source;
  summary: Summary;
  /** The tasks that the resume of a stopped run tries again. */
  failed: string[];
}

/** Pauses a run that is going, and resumes any other that is not done. It asks before it pays for what has failed. */
export function RunButton({ source, summary: { run, status, paused }, failed }: Props): JSX.Element | null {
  const { isBusy, refusal, send } = useActing(source);
  const [isAsking, setAsking] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const hasToAsk = status !== "running" && failed.length > 0;
  useLayoutEffect(() => cancel.current?.focus(), [isAsking]);
  useLayoutEffect(() => setAsking(false), [hasToAsk]);
  if (!source.act || status === "done") return null;
  const verb = status === "running" && !paused ? "pause" : "resume";
  const isWanted = verb === "resume" && status !== "failed" && status !== "waiting";
  const close = (): void => {
    button.current?.focus();
    setAsking(false);
  };
  const named = 5;
  return (
    <>
      <button
        ref={button} class={isWanted ? "primary" : ""} data-verb={verb} aria-disabled={isBusy}
        onClick={() => (hasToAsk ? setAsking(true) : send({ run, verb }))}
        title={verb === "pause" ? "Running steps finish, and no other starts" : "Go on with all that is not done"}
      >
        {verb === "pause" ? "Pause" : hasToAsk ? "Resume…" : "Resume"}
      </button>
      {isAsking && hasToAsk && (
        <div class="confirm" role="group" aria-label="Resume the run">
          <p>
            This gives fresh attempts to {counted(failed.length, "failed task")}: <b>{failed.slice(0, named).join(", ")}</b>
            {failed.length > named && `, and ${failed.length - named} more`}. Any agent in them is paid again. To leave one out, skip it first.
          </p>
          <button class="primary" onClick={() => { close(); send({ run, verb }); }}>Resume and try again</button>
          <button ref={cancel} class="cancel" onClick={close}>Cancel</button>
        </div>
      )}
      {refusal && <p class="refusal" role="alert">{refusal}</p>}
    </>
  );
}
