import type { Node } from "./columns";

const sweeps = 8;

function number(column: Node[]): void {
  column.forEach((node, row) => (node.row = row));
}

/** Between this column and the next, counted with a Fenwick tree. */
function crossingsAfter(column: Node[], nextSize: number): number {
  const tree = new Uint32Array(nextSize + 1);
  let seen = 0;
  let crossings = 0;
  for (const { after } of column) {
    for (const { row } of after) {
      crossings += seen;
      for (let at = row + 1; at > 0; at -= at & -at) crossings -= tree[at] ?? 0;
    }
    for (const { row } of after) {
      for (let at = row + 1; at <= nextSize; at += at & -at) tree[at] = (tree[at] ?? 0) + 1;
    }
    seen += after.length;
  }
  return crossings;
}

function countCrossings(columns: Node[][]): number {
  return columns.reduce((sum, column, at) => sum + crossingsAfter(column, columns[at + 1]?.length ?? 0), 0);
}

/** A node with no neighbour on that side keeps its row. */
function sortByNeighbours(column: Node[], side: "before" | "after"): void {
  const centres = new Map(column.map((node) => [node, node[side].reduce((sum, { row }) => sum + row, 0) / node[side].length]));
  const moving = column.filter((node) => node[side].length > 0);
  moving.sort((a, b) => b.lane - a.lane || (centres.get(b) ?? 0) - (centres.get(a) ?? 0) || b.row - a.row);
  column.forEach((node, row) => (column[row] = node[side].length > 0 ? (moving.pop() ?? node) : node));
  number(column);
}

/** How many more crossings there are with `upper` above `lower` than the other way round. */
function gainOfSwap(upper: Node, lower: Node): number {
  let gain = 0;
  for (const side of ["before", "after"] as const) {
    for (const a of upper[side]) {
      for (const b of lower[side]) gain += Math.sign(a.row - b.row);
    }
  }
  return gain;
}

function swapNeighbours(column: Node[]): void {
  for (let start = 1; start < column.length; start++) {
    for (let row = start; row > 0; row--) {
      const [upper, lower] = [column[row - 1], column[row]];
      if (!upper || upper.lane !== lower?.lane || gainOfSwap(upper, lower) <= 0) break;
      [column[row - 1], column[row], lower.row, upper.row] = [lower, upper, row - 1, row];
    }
  }
}

/** A walk that keeps each branch together, which alone draws a tree without a crossing. */
function visitingOrder(columns: Node[][]): Map<Node, number> {
  const order = new Map<Node, number>();
  const stack = columns.flat().reverse();
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (order.has(node)) continue;
    order.set(node, order.size);
    for (const next of node.before.toReversed()) stack.push(next);
    for (const next of node.after.toReversed()) stack.push(next);
  }
  return order;
}

/** Orders each column by lane, and within a lane so that few edges cross. */
export function orderRows(columns: Node[][]): void {
  const visited = visitingOrder(columns);
  for (const column of columns) {
    number(column.sort((a, b) => a.lane - b.lane || (visited.get(a) ?? 0) - (visited.get(b) ?? 0)));
  }
  let best = columns.map((column) => [...column]);
  let fewest = countCrossings(columns);
  // In a large graph the eye cannot follow single edges, and more sweeps would only delay the page.
  const rounds = visited.size > 2000 ? 2 : sweeps;
  for (let sweep = 0; sweep < rounds && fewest > 0; sweep++) {
    const goesRight = sweep % 2 === 0;
    for (const column of goesRight ? columns : columns.toReversed()) sortByNeighbours(column, goesRight ? "before" : "after");
    if (rounds === sweeps) columns.forEach(swapNeighbours);
    const crossings = countCrossings(columns);
    if (crossings < fewest) [best, fewest] = [columns.map((column) => [...column]), crossings];
  }
  best.forEach((column, at) => number((columns[at] = column)));
}
