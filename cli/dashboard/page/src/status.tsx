import type { JSX } from "preact";
import type { AttemptStatus, CardStatus, RunStatus, Summary } from "./api";

export type Status = CardStatus | RunStatus | AttemptStatus | "paused" | "snapshot" | "unknown" | "dropped" | "stopped";

/** Each status has a sign of its own, so that none is told by colour alone. */
const signs: Record<Status, string> = {
  pending: "○", running: "▶", reviewing: "◉", waiting: "◷", landing: "↧", done: "✓", failed: "✕", blocked: "⊘",
  skipped: "»", cancelled: "■", interrupted: "!", paused: "‖", open: "▶", passed: "✓", discarded: "»",
  asked: "?", unfinished: "…", snapshot: "▣", unknown: "?", dropped: "»", stopped: "■",
};

export function isWorking(status: CardStatus | undefined): boolean {
  return status === "running" || status === "reviewing" || status === "landing";
}

export function Badge({ status }: { status: Status }): JSX.Element {
  return (
    <span class={`badge is-${status}`}>
      <span aria-hidden="true">{signs[status]}</span> {status}
    </span>
  );
}

/** What a task that the log leaves at work is called, if nothing says that it still is. */
export function wordForWorking(summary: Summary, isExport: boolean): CardStatus | undefined {
  if (summary.status !== "running") return "interrupted";
  return isExport ? "unfinished" : undefined;
}

/** `isStale` if the server is not to be heard, so that nobody knows whether a live run still is. */
export function statusOf({ status, paused }: Summary, isExport: boolean, isStale: boolean): Status {
  if (status !== "running") return status;
  if (isExport) return "snapshot";
  if (isStale) return "unknown";
  return paused ? "paused" : status;
}

const barOrder: CardStatus[] = [
  "done", "landing", "reviewing", "running", "interrupted", "unfinished", "waiting", "failed", "blocked", "skipped", "pending",
];

/** The unverified are among the done, and the dropped among the skipped. */
export type Counts = Partial<Record<CardStatus | "unverified" | "dropped", number>>;

/** As the command line words it. */
function describeCount(status: CardStatus, { [status]: count = 0, unverified, dropped }: Counts): string {
  if (status === "done" && unverified) return `${count} done (${unverified} unverified)`;
  if (status === "skipped" && dropped) return dropped === count ? `${count} dropped` : `${count} skipped (${dropped} dropped)`;
  return `${count} ${status}`;
}

export function Bar({ counts }: { counts: Counts }): JSX.Element {
  return (
    <span class="bar" aria-hidden="true">
      {barOrder.filter((status) => counts[status]).map((status) => <span key={status} class={`is-${status}`} style={{ flexGrow: counts[status] }} />)}
    </span>
  );
}

export function ProgressBar({ counts }: { counts: Counts }): JSX.Element {
  const present = barOrder.filter((status) => counts[status]);
  return (
    <span class="progress">
      <Bar counts={counts} />
      {present.map((status) => describeCount(status, counts)).join(", ")}
    </span>
  );
}
