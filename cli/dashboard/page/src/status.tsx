import type { JSX } from "preact";
import type { Attempt, RunStatus, Summary, TaskStatus } from "./api";

type Status = TaskStatus | RunStatus | Attempt["status"] | "paused";

/** Each status has a sign of its own, so that none is told by colour alone. */
const signs: Record<Status, string> = {
  pending: "○", running: "▶", reviewing: "◉", waiting: "◷", landing: "↧", done: "✓", failed: "✕", blocked: "⊘",
  skipped: "»", cancelled: "■", interrupted: "!", paused: "‖", open: "▶", passed: "✓", discarded: "»",
  asked: "?",
};

export function isWorking(status: TaskStatus | undefined): boolean {
  return status === "running" || status === "reviewing" || status === "landing";
}

export function Badge({ status }: { status: Status }): JSX.Element {
  return (
    <span class={`badge is-${status}`}>
      <span aria-hidden="true">{signs[status]}</span> {status}
    </span>
  );
}

export function RunBadge({ summary }: { summary: Summary }): JSX.Element {
  return <Badge status={summary.paused && summary.status === "running" ? "paused" : summary.status} />;
}

const barOrder: TaskStatus[] = [
  "done", "landing", "reviewing", "running", "waiting", "failed", "blocked", "skipped", "pending",
];

export function ProgressBar({ counts }: { counts: Partial<Record<TaskStatus, number>> }): JSX.Element {
  const present = barOrder.filter((status) => counts[status]);
  return (
    <span class="progress">
      <span class="bar" aria-hidden="true">
        {present.map((status) => <span key={status} class={`is-${status}`} style={{ flexGrow: counts[status] }} />)}
      </span>
      {present.map((status) => `${counts[status] ?? 0} ${status}`).join(", ")}
    </span>
  );
}
