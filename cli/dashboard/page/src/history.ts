import type { Card, Frame, Outline, Summary, Update } from "./api";

/** All that the page knows of a run. Frame n is event n + 1. */
export interface History {
  summary: Summary;
  outline: Outline;
  frames: Frame[];
}

/** The same object if nothing is new, so that nothing is drawn again. */
export function extended(history: History | undefined, { summary, outline, frames }: Update): History {
  const secondOf = ({ wall_ms }: Summary): number => Math.floor(wall_ms / 1000);
  if (history && frames.length === 0) {
    const isSame = summary.status === history.summary.status && secondOf(summary) === secondOf(history.summary);
    return isSame ? history : { ...history, summary };
  }
  return {
    summary,
    outline: outline ?? history?.outline ?? { phases: [], tasks: [] },
    frames: history?.frames.concat(frames) ?? frames,
  };
}

/** The cards as the first `seq` events left them. A task that was added later has none. */
export function cardsAt(frames: Frame[], seq: number): Map<string, Card> {
  const cards = new Map<string, Card>();
  for (const frame of frames.slice(0, seq)) {
    for (const card of frame.cards ?? []) cards.set(card[0], card);
  }
  return cards;
}

/** Whether the task is dropped after `seq` events, and was done until then. */
export function wasDoneUntilDropped(frames: Frame[], seq: number, task: string): boolean {
  const own = frames.slice(0, seq).flatMap(({ cards = [] }) => cards.filter(([id]) => id === task));
  return own.at(-1)?.[4] === "dropped" && own.findLast((card) => card[4] !== "dropped")?.[1] === "done";
}
