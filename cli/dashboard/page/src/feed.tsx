import type { JSX } from "preact";
import type { Frame } from "./api";
import { timeOfDay } from "./format";

const maxLines = 150;
/** For the first words that are not a status themselves. */
const tones: Record<string, string | undefined> = { red: "failed", rejected: "failed", approved: "done", asks: "waiting" };

interface Props {
  frames: Frame[];
  seq: number;
  /** It stays in the page behind a task's panel, so that the focus can come back to it. */
  isHidden: boolean;
  onPick: (seq: number, task: string | undefined) => void;
}

/** The events up to `seq` that have something to say, newest first. */
export function Feed({ frames, seq, isHidden, onPick }: Props): JSX.Element {
  const lines: JSX.Element[] = [];
  for (let at = seq; at > 0 && lines.length < maxLines; at--) {
    const frame = frames[at - 1];
    if (!frame?.text) continue;
    const word = /^[a-z]+/.exec(frame.text)?.[0] ?? "";
    lines.push(
      <li key={at}>
        <button onClick={() => onPick(at, frame.task)} title={`Replay to event ${at}`}>
          <time>{timeOfDay(frame.ts)}</time> <span><b class={`is-${tones[word] ?? word}`}>{word}</b>{frame.text.slice(word.length)}</span>
        </button>
      </li>,
    );
  }
  return <aside class="feed" aria-label="Events" hidden={isHidden}><h2>Events</h2><ol>{lines}</ol></aside>;
}

interface SliderProps {
  frames: Frame[];
  seq: number;
  /** Null follows the run. */
  onMove: (seq: number | null) => void;
}

export function Slider({ frames, seq, onMove }: SliderProps): JSX.Element {
  const last = frames.length;
  const move = (to: number): void => onMove(to < last ? to : null);
  return (
    <footer class="slider">
      <label for="replay">Replay</label>
      <input id="replay" type="range" min={1} max={last} value={seq} onInput={(event) => move(event.currentTarget.valueAsNumber)} />
      <output for="replay">event {seq} of {last} · {timeOfDay(frames[seq - 1]?.ts ?? 0)}</output>
      <button disabled={seq === last} onClick={() => onMove(null)}>Latest</button>
    </footer>
  );
}
