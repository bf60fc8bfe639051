import type { Outline } from "../api";
import { intoColumns, type Link, type Node } from "./columns";
import { orderRows } from "./rows";

export const card = { width: 208, height: 68 };
const gap = { x: 88, y: 14 };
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

const leftOf = (column: number): number => lanePadding.side + column * (card.width + gap.x);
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
  for (const cell of cells) settle(cell, () => height / 2, height);
  for (const side of ["before", "after", "before"] as const) {
    const levelWithNeighbours = (node: Node): number => {
      const near = node[side].filter(({ lane }) => lane === node.lane);
      return near.length > 0 ? near.reduce((sum, { y }) => sum + y, 0) / near.length : node.y;
    };
    for (const cell of side === "before" ? cells : cells.toReversed()) settle(cell, levelWithNeighbours, height);
  }
  return height;
}

function edgeOf({ from, to, through }: Link): Edge {
  const edge: Edge = { from, to, stretches: [], left: Infinity, right: 0, top: Infinity, bottom: 0 };
  through.reduce((start, end) => {
    const [left, right] = [leftOf(start.column) + card.width, leftOf(end.column)];
    const middle = (left + right) / 2;
    const onward = end.task === null ? `h${card.width}` : "";
    edge.stretches.push(`M${left} ${start.y}C${middle} ${start.y} ${middle} ${end.y} ${right} ${end.y}${onward}`);
    edge.left = Math.min(edge.left, left);
    edge.right = right;
    edge.top = Math.min(edge.top, start.y, end.y);
    edge.bottom = Math.max(edge.bottom, start.y, end.y);
    return end;
  });
  return edge;
}

export function layOut(outline: Outline): Layout {
  const { lanes, columns, links } = intoColumns(outline);
  orderRows(columns);
  const cells = lanes.map((): Node[][] => []);
  for (const node of columns.flat()) {
    const lane = cells[node.lane] ?? [];
    if (lane.at(-1)?.[0]?.column === node.column) lane.at(-1)?.push(node);
    else lane.push([node]);
  }

  const width = leftOf(columns.length) - gap.x + lanePadding.side;
  const layout: Layout = { width, height: 0, lanes: [], cards: new Map(), edges: [] };
  cells.forEach((lane, at) => {
    const title = lanes[at] ?? "";
    const above = title ? lanePadding.top : lanePadding.bottom;
    const height = above + arrangeLane(lane) + lanePadding.bottom;
    for (const node of lane.flat()) node.y += layout.height + above;
    layout.lanes.push({ title, top: layout.height, height });
    layout.height += height + gap.y;
  });
  for (const { task, column, y } of columns.flat()) {
    const [left, top] = [leftOf(column), y - card.height / 2];
    if (task !== null) layout.cards.set(task, { left, top, right: left + card.width, bottom: top + card.height });
  }
  layout.edges = links.map(edgeOf);
  return layout;
}

export function overlaps(a: Box, b: Box): boolean {
  return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}
