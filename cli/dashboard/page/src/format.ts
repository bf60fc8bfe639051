import type { Summary } from "./api";

/** As the command line words it: 40ms, 2.5s, 3m12s, 1h30m. */
export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const pair = (large: string, count: number, unit: string): string => (count > 0 ? `${large}${count}${unit}` : large);
  if (ms < 1000) return `${Math.max(0, Math.floor(ms))}ms`;
  if (seconds < 60) return `${Math.floor(ms / 100) / 10}s`;
  if (minutes < 60) return pair(`${minutes}m`, seconds % 60, "s");
  return pair(`${Math.floor(minutes / 60)}h`, minutes % 60, "m");
}

/** A clock that is running shows whole seconds. */
export function wallClock({ status, wall_ms }: Summary): string {
  return status === "running" ? (wall_ms < 1000 ? "0s" : duration(wall_ms - (wall_ms % 1000))) : duration(wall_ms);
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export const timeOfDay = (ts: number): string => clock.format(ts);
export const dateAndTime = (ts: number): string => calendar.format(ts);
