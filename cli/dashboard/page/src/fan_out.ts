import type { Card, CardStatus, Outline, Task } from "./api";
import { counted, dollars } from "./format";
import { isWorking, type Counts } from "./status";

/** A fan-out's items at one moment. */
export interface FanOut {
  /** Without those that a later list lacks, unless they had been worked on. */
  items: { text: string; card: Card }[];
  /** Of those in the list. */
  counts: Counts;
  total: number;
  hasList: boolean;
}

export function countsOf(cards: Card[]): Counts {
  const counts: Counts = {};
  for (const [, status, , , note] of cards) {
    counts[status] = (counts[status] ?? 0) + 1;
    if ((status === "done" && note === "unverified") || (status === "skipped" && note === "dropped")) counts[note] = (counts[note] ?? 0) + 1;
  }
  return counts;
}

/** As the command line words a sum of costs. */
export function costOf(cards: Card[]): string {
  const [known = 0, notional = 0] = [0, 1].map((at) => cards.reduce((sum, card) => sum + (card[5]?.[at] ?? 0), 0));
  const isPartial = cards.some(([, , , cost]) => cost !== "" && !cost.startsWith("$"));
  if (known === 0 && isPartial) return "cost unknown";
  if (cards.every(([, , , cost]) => cost === "")) return "";
  const share = dollars(notional) === dollars(known) ? " (notional)" : ` (${dollars(notional)} of it notional)`;
  return `${isPartial ? "at least " : ""}${dollars(known)}${notional > 0 ? share : ""}`;
}

/** The engine's `shown_status`, with the page's own words for work that no engine is known to be at. */
function shownStatus(own: CardStatus, counts: Counts): CardStatus {
  if (own !== "pending" && own !== "blocked") return own;
  if ((Object.keys(counts) as CardStatus[]).some(isWorking)) return "running";
  return (["interrupted", "unfinished", "failed", "waiting"] as const).find((status) => counts[status]) ?? own;
}

/** The fan-outs by id, and the cards with each fan-out's own standing for its items. */
export function folded({ tasks }: Outline, logged: Map<string, Card>): { cards: Map<string, Card>; fanOuts: Map<string, FanOut> } {
  const cards = new Map(logged);
  const fanOuts = new Map<string, FanOut>();
  for (const { id, items: all } of tasks) {
    const own = logged.get(id);
    if (!all || !own) continue;
    const items = all.flatMap(({ id: item, text }) => {
      const card = logged.get(item);
      return card && (card[4] !== "unlisted" || card[2].length > 0) ? [{ text, card }] : [];
    });
    const listed = items.map(({ card }) => card).filter((card) => card[4] !== "unlisted");
    const counts = countsOf(listed);
    const status = shownStatus(own[1], counts);
    const hasEnded = status === own[1] && status !== "pending";
    const hasList = listed.length > 0 || status === "done" || (own[1] === "pending" && own[4] !== "no list yet") || own[2].length > 0;
    fanOuts.set(id, { items, counts, total: listed.length, hasList });
    cards.set(id, [id, status, [], costOf(items.map(({ card }) => card)), hasEnded && listed.length > 0 ? own[4] : ""]);
  }
  return { cards, fanOuts };
}

export function fanOutOf({ tasks }: Outline, item: string | undefined): Task | undefined {
  return tasks.find(({ items }) => items?.some(({ id }) => id === item));
}

/** What needs a person, then what is at work, and last what is over. */
export const byUrgency: CardStatus[] = [
  "waiting", "failed", "interrupted", "unfinished", "running", "reviewing", "landing", "blocked", "pending", "done", "skipped",
];

/** Short enough for a card. */
export function describeItems({ counts, total, hasList }: FanOut): string {
  if (total === 0) return hasList ? "its list is empty" : "no list yet";
  const others = byUrgency.filter((status) => status !== "done" && counts[status]).map((status) => `${counts[status]} ${status}`);
  return counts.done === total ? `${counted(total, "item")} done` : [`${counts.done ?? 0}/${total} done`, ...others].join(", ");
}
