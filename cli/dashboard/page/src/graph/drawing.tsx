import type { JSX } from "preact";
import type { Card, CardStatus } from "../api";
import { describeItems, type FanOut } from "../fan_out";
import { counted } from "../format";
import { Badge, Bar, isWorking } from "../status";
import type { Kin } from "./kin";
import { card as size, type Box, type Edge } from "./layout";

/** The letters of an id that a line of a card takes. */
export const lineLength = 23;

export interface Placed {
  box: Box;
  card: Card;
  /** The id, or as much of it as there is room for. */
  label: string;
  title: string;
  /** Its dependencies that are not done. */
  awaited: string[];
  fanOut: FanOut | undefined;
  isDim: boolean;
}

export function TaskCard({ box, card, label, title, awaited, fanOut, isDim, isChosen }: Placed & { isChosen: boolean }): JSX.Element {
  const [id, status, attempts, cost, note] = card;
  const facts = fanOut ? describeItems(fanOut) : [attempts.length > 0 ? counted(attempts.length, "attempt") : "", cost].filter(Boolean).join(" · ");
  const wait = awaited.length > 1 ? `for ${counted(awaited.length, "task")}` : awaited.map((dep) => `for ${dep}`).join("");
  const state = status === "pending" ? wait : note;
  return (
    <button
      class={`card is-${status}${fanOut ? " fan-out" : ""}${isDim ? " dim" : ""}${label.length > lineLength ? " long" : ""}`}
      style={{ left: box.left, top: box.top, ...size }}
      data-task={id}
      aria-pressed={isChosen}
      title={[title ? `${id}: ${title}` : id, fanOut && facts].filter(Boolean).join("\n")}
    >
      <span class="name"><b>{label}</b> {title}</span>
      <span class="state"><Badge status={status} /> {fanOut ? [state, cost].filter(Boolean).join(" · ") : state}</span>
      <span class="facts">{facts}</span>
      {fanOut && fanOut.total > 0 && <Bar counts={fanOut.counts} />}
    </button>
  );
}

/** From afar a card is a shape: full when done, crossed when failed, struck out when it will not run. */
function shapeOf({ left, top }: Box, status: CardStatus): string {
  const { width, height } = size;
  const outline = `M${left} ${top}h${width}v${height}h${-width}z`;
  if (status === "failed") return `${outline}l${width} ${height}m0 ${-height}l${-width} ${height}`;
  if (status === "blocked" || status === "skipped") return `${outline}m0 ${height / 2}h${width}`;
  if (isWorking(status)) return `${outline}m${width / 2 - 30} 0l60 ${height / 2}l-60 ${height / 2}z`;
  return status !== "pending" && status !== "done" ? `${outline}m${width / 3} 0v${height}m${width / 3} 0v${-height}` : outline;
}

/** One path for all tasks that look alike, which keeps thousands of them cheap. */
export function Shapes({ placed }: { placed: Placed[] }): JSX.Element {
  const paths = new Map<string, string>();
  for (const { box, card, isDim } of placed) {
    const look = `shape is-${card[1]}${isDim ? " dim" : ""}`;
    paths.set(look, (paths.get(look) ?? "") + shapeOf(box, card[1]));
  }
  return <g>{[...paths].map(([look, path]) => <path key={look} class={look} d={path} />)}</g>;
}

interface EdgesProps {
  edges: Edge[];
  kin: Kin | null;
  flowsInto: (task: string) => boolean;
}

export function Edges({ edges, kin, flowsInto }: EdgesProps): JSX.Element {
  const path = (chosen: Edge[]): string[] => [...new Set(chosen.flatMap(({ stretches }) => stretches))];
  // A browser draws a few short paths much faster than one whose parts all cross.
  const stretchesAPath = 16;
  const drawn = (look: string, chosen: Edge[]): JSX.Element => {
    const all = path(chosen);
    const starts = Array.from({ length: Math.ceil(all.length / stretchesAPath) }, (_, at) => at * stretchesAPath);
    return <g class={look}>{starts.map((at) => <path key={at} d={all.slice(at, at + stretchesAPath).join("")} />)}</g>;
  };
  return (
    <g class="edges">
      {drawn(kin ? "plain dim" : "plain", edges)}
      {drawn("flowing", edges.filter(({ to }) => flowsInto(to)))}
      {drawn("lit", edges.filter((edge) => kin?.edges.has(edge)))}
    </g>
  );
}
