import type { Outline } from "../api";
import { intoColumns, mostRowsOf, type Link, type Node } from "./columns";
import { orderRows } from "./rows";

export const card = { width: 216, height: 70 };
/** Below this, a card's smallest letters are under 10 px. */
export const readableScale = 0.77;
/** Up to this many tasks, a graph opens with cards that can be read, even if not all are in view. */
export const maxTasksUpClose = 60;
const gap = { x: 56, y: 14, band: 34 };
const lanePadding = { top: 34, bottom: 14, side: 24 };
const waypointHeight = 2;

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Edge extends Box {
  from: string;
  to: string;
  /** An SVG path for each stretch. The edges of a fan have equal ones, which are drawn once. */
  stretches: string[];
}

export interface Layout {
  width: number;
  height: number;
  lanes: { title: string; top: number; height: number }[];
  /** Column by column, which is also the order for the keyboard. */
  cards: Map<string, Box>;
  edges: Edge[];
}

const leftOf = (place: number): number => lanePadding.side + place * (card.width + gap.x);
const widthOf = (columns: number): number => leftOf(columns) - gap.x + lanePadding.side;
const halfOf = (node: Node): number => (node.task === null ? waypointHeight : card.height) / 2;

/** Moves a cell's nodes as near to where they want to be as their order allows: isotonic regression. */
function settle(cell: Node[], wanted: (node: Node) => number, height: number): void {
  const blocks: { sum: number; count: number }[] = [];
  const offsets: number[] = [];
  let used = 0;
  for (const node of cell) {
    offsets.push(used + halfOf(node));
    const block = { sum: wanted(node) - used - halfOf(node), count: 1 };
    used += 2 * halfOf(node) + gap.y;
    for (let last = blocks.at(-1); last && last.sum / last.count >= block.sum / block.count; last = blocks.at(-1)) {
      block.sum += last.sum;
      block.count += last.count;
      blocks.pop();
    }
    blocks.push(block);
  }
  const shifts = blocks.flatMap(({ sum, count }) => Array<number>(count).fill(sum / count));
  const slack = height - used + gap.y;
  cell.forEach((node, at) => (node.y = Math.round(Math.max(0, Math.min(slack, shifts[at] ?? 0))) + (offsets[at] ?? 0)));
}

/** Gives the nodes of a lane their heights within it, level with their neighbours where there is room. */
function arrangeLane(cells: Node[][]): number {
  const needed = (cell: Node[]): number => cell.reduce((sum, node) => sum + 2 * halfOf(node) + gap.y, -gap.y);
  const height = cells.reduce((most, cell) => Math.max(most, needed(cell)), 0);
  const members = new Set(cells.flat());
  for (const cell of cells) settle(cell, () => height / 2, height);
  for (const side of ["before", "after", "before"] as const) {
    const levelWithNeighbours = (node: Node): number => {
      const near = node[side].filter((other) => members.has(other));
      return near.length > 0 ? near.reduce((sum, { y }) => sum + y, 0) / near.length : node.y;
    };
    for (const cell of side === "before" ? cells : cells.toReversed()) settle(cell, levelWithNeighbours, height);
  }
  return height;
}

/** The columns run on in bands, as words do in lines. */
interface Bands {
  columnsEach: number;
  /** The middle of the gap below each. */
  gutters: number[];
}

/** From the end of one band, back along the gutter, to the start of the next. */
function wayRound(left: number, start: Node, right: number, end: Node, gutter: number): string {
  const shift = 4 * (start.row % 4);
  const [far, near, level, r] = [left + 18 - shift, right - 18 + shift, gutter + 6 - shift, 6];
  return `M${left} ${start.y}H${far - r}q${r} 0 ${r} ${r}V${level - r}q0 ${r} ${-r} ${r}`
    + `H${near + r}q${-r} 0 ${-r} ${r}V${end.y - r}q0 ${r} ${r} ${r}H${right}`;
}

function edgeOf({ from, to, through }: Link, { columnsEach, gutters }: Bands): Edge {
  const edge: Edge = { from, to, stretches: [], left: Infinity, right: 0, top: Infinity, bottom: 0 };
  through.reduce((start, end) => {
    const [left, right] = [leftOf(start.column % columnsEach) + card.width, leftOf(end.column % columnsEach)];
    const middle = (left + right) / 2;
    const way = left < right
      ? `M${left} ${start.y}C${middle} ${start.y} ${middle} ${end.y} ${right} ${end.y}`
      : wayRound(left, start, right, end, gutters[Math.floor(start.column / columnsEach)] ?? 0);
    edge.stretches.push(end.task === null ? `${way}h${card.width}` : way);
    edge.left = Math.min(edge.left, left, right);
    edge.right = Math.max(edge.right, left, right);
    edge.top = Math.min(edge.top, start.y, end.y);
    edge.bottom = Math.max(edge.bottom, start.y, end.y);
    return end;
  });
  return edge;
}

/** Puts the lanes that these columns use below what the layout has. */
function addBand(layout: Layout, lanes: string[], columns: Node[][]): void {
  const cells = lanes.map((): Node[][] => []);
  for (const node of columns.flat()) {
    const lane = cells[node.lane] ?? [];
    if (lane.at(-1)?.[0]?.column === node.column) lane.at(-1)?.push(node);
    else lane.push([node]);
  }
  cells.forEach((lane, at) => {
    if (lane.length === 0) return;
    const title = lane.flat().some(({ task }) => task !== null) ? (lanes[at] ?? "") : "";
    const above = title ? lanePadding.top : lanePadding.bottom;
    const height = above + arrangeLane(lane) + lanePadding.bottom;
    for (const node of lane.flat()) node.y += layout.height + above;
    layout.lanes.push({ title, top: layout.height, height });
    layout.height += height + gap.y;
  });
}

/** How many columns fit into this width with cards that can be read. */
function columnsWithin(width: number): number {
  return Math.max(1, Math.floor((width / readableScale - widthOf(0)) / (card.width + gap.x)));
}

/** A small graph with more than `mostColumns` is broken into bands, so that it is not a thin strip. */
function layOutWithin(outline: Outline, mostColumns: number, mostRows: number): Layout {
  const { lanes, columns, links } = intoColumns(outline, mostRows);
  orderRows(columns);
  const count = outline.tasks.length > maxTasksUpClose ? 1 : Math.ceil(columns.length / mostColumns);
  const bands: Bands = { columnsEach: Math.ceil(columns.length / count) || 1, gutters: [] };
  const layout: Layout = { width: widthOf(bands.columnsEach), height: 0, lanes: [], cards: new Map(), edges: [] };
  for (let first = 0; first < columns.length; first += bands.columnsEach) {
    if (first > 0) layout.height += gap.band - gap.y;
    addBand(layout, lanes, columns.slice(first, first + bands.columnsEach));
    bands.gutters.push(layout.height - gap.y + gap.band / 2);
  }
  for (const { task, column, y } of columns.flat()) {
    const [left, top] = [leftOf(column % bands.columnsEach), y - card.height / 2];
    if (task !== null) layout.cards.set(task, { left, top, right: left + card.width, bottom: top + card.height });
  }
  layout.edges = links.map((link) => edgeOf(link, bands));
  return layout;
}

/** A small graph that is too high for the room gets shorter columns, as far as that makes it lower. */
export function layOut(outline: Outline, room: { width: number; height: number }): Layout {
  const [columns, mostRows] = [columnsWithin(room.width), mostRowsOf(outline)];
  let best = layOutWithin(outline, columns, mostRows);
  if (outline.tasks.length > maxTasksUpClose) return best;
  for (let rows = mostRows - 1; rows > 1 && best.height * readableScale > room.height; rows--) {
    const next = layOutWithin(outline, columns, rows);
    if (next.height < best.height) best = next;
  }
  return best;
}

export function overlaps(a: Box, b: Box): boolean {
  return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}
