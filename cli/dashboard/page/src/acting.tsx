import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Action, Summary } from "./api";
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

/** Pauses a run that is going, and resumes any other that is not done. */
export function RunButton({ source, summary: { run, status, paused } }: { source: Source; summary: Summary }): JSX.Element | null {
  const { isBusy, refusal, send } = useActing(source);
  if (!source.act || status === "done") return null;
  const verb = status === "running" && !paused ? "pause" : "resume";
  const isWanted = verb === "resume" && status !== "failed" && status !== "waiting";
  return (
    <>
      <button
        class={isWanted ? "primary" : ""} data-verb={verb} aria-disabled={isBusy} onClick={() => send({ run, verb })}
        title={verb === "pause" ? "Running steps finish, and no other starts" : "Go on with all that is not done"}
      >
        {verb === "pause" ? "Pause" : "Resume"}
      </button>
      {refusal && <p class="refusal" role="alert">{refusal}</p>}
    </>
  );
}
