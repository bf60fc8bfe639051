import type { Outline, Task } from "../api";

/** A place in a column: a task's card, or a point that edges pass through on their way past the column. */
export interface Node {
  task: string | null;
  lane: number;
  column: number;
  before: Node[];
  after: Node[];
  /** Its position in its column, from the top. */
  row: number;
  y: number;
}

export interface Link {
  from: string;
  to: string;
  through: Node[];
}

export interface Columns {
  lanes: string[];
  columns: Node[][];
  links: Link[];
}

/** Beyond this many waypoints, edges run straight behind the cards. */
const maxWaypoints = 20_000;

function lanesOf({ phases, tasks }: Outline): Map<string, string> {
  const used = new Set(tasks.map(({ phase }) => phase));
  const lanes = new Map(phases.filter(({ id }) => used.has(id)).map(({ id, title }) => [id, title || id]));
  for (const phase of used) {
    if (!lanes.has(phase)) lanes.set(phase, phase || (used.size > 1 ? "No phase" : ""));
  }
  return lanes;
}

function dependantsOf(tasks: Task[]): Map<string, Task[]> {
  const dependants = new Map<string, Task[]>(tasks.map(({ id }) => [id, []]));
  for (const task of tasks) {
    for (const dep of task.deps) dependants.get(dep)?.push(task);
  }
  return dependants;
}

function inDependencyOrder(tasks: Task[], dependants: Map<string, Task[]>): Task[] {
  const unmet = new Map(tasks.map((task) => [task, task.deps.length]));
  const order = tasks.filter(({ deps }) => deps.length === 0);
  for (const { id } of order) {
    for (const next of dependants.get(id) ?? []) {
      unmet.set(next, (unmet.get(next) ?? 0) - 1);
      if (unmet.get(next) === 0) order.push(next);
    }
  }
  return order;
}

function join(from: Node, to: Node): void {
  const isKnown = from.after.length < to.before.length ? from.after.includes(to) : to.before.includes(from);
  if (isKnown) return;
  from.after.push(to);
  to.before.push(from);
}

/** The most cards that a lane's column is ever given. */
export function mostRowsOf(outline: Outline): number {
  return Math.max(8, Math.ceil(2.5 * Math.sqrt(outline.tasks.length) / Math.max(1, lanesOf(outline).size)));
}

/** Puts each task right of its dependencies. A lane's column that is full spills into the next. */
export function intoColumns(outline: Outline, maxRows: number): Columns {
  const lanes = lanesOf(outline);
  const laneNumbers = new Map([...lanes.keys()].map((id, number) => [id, number]));
  const dependants = dependantsOf(outline.tasks);
  const columns: Node[][] = [];
  const place = (task: string | null, lane: number, column: number): Node => {
    const node: Node = { task, lane, column, before: [], after: [], row: 0, y: 0 };
    (columns[column] ??= []).push(node);
    return node;
  };

  const cards = new Map<string, Node>();
  const filled = [...lanes.keys()].map((): number[] => []);
  // Tasks without an edge can stand anywhere, so they take the places that are left.
  const isLoose = ({ id, deps }: Task): number => Number(deps.length === 0 && dependants.get(id)?.length === 0);
  for (const { id, phase, deps } of inDependencyOrder(outline.tasks, dependants).sort((a, b) => isLoose(a) - isLoose(b))) {
    const lane = laneNumbers.get(phase) ?? 0;
    const counts = filled[lane] ?? [];
    let column = deps.reduce((least, dep) => Math.max(least, (cards.get(dep)?.column ?? 0) + 1), 0);
    while (counts[column] === maxRows) column++;
    counts[column] = (counts[column] ?? 0) + 1;
    cards.set(id, place(id, lane, column));
  }

  const waypoints = new Map<string, Node>();
  const links: Link[] = [];
  for (const { id, deps } of outline.tasks) {
    for (const dep of deps) {
      const from = cards.get(dep);
      const to = cards.get(id);
      if (!from || !to) continue;
      // The edges of a fan share their waypoints, and so read as one line that branches.
      const [fan, lane] = deps.length > (dependants.get(dep)?.length ?? 0) ? [`to ${id}`, to.lane] : [`from ${dep}`, from.lane];
      const through = [from];
      const hasRoom = waypoints.size < maxWaypoints;
      for (let column = from.column + 1; hasRoom && column < to.column; column++) {
        const key = `${column} ${fan}`;
        const waypoint = waypoints.get(key) ?? place(null, lane, column);
        waypoints.set(key, waypoint);
        through.push(waypoint);
      }
      through.push(to);
      if (hasRoom) through.reduce((last, next) => (join(last, next), next));
      links.push({ from: dep, to: id, through });
    }
  }
  return { lanes: [...lanes.values()], columns, links };
}
