import type { Edge } from "./layout";

export interface Kin {
  tasks: Set<string>;
  edges: Set<Edge>;
}

/** Gives a function that finds a task's ancestors and descendants, and the edges that lead to them. */
export function kinFinder(edges: Edge[]): (task: string) => Kin {
  const touching = new Map<string, Edge[]>();
  for (const edge of edges) {
    for (const end of [edge.from, edge.to]) {
      if (touching.get(end)?.push(edge) === undefined) touching.set(end, [edge]);
    }
  }
  return (task) => {
    const kin: Kin = { tasks: new Set(), edges: new Set() };
    for (const way of ["from", "to"] as const) {
      const reached = new Set([task]);
      for (const id of reached) {
        kin.tasks.add(id);
        for (const edge of touching.get(id) ?? []) {
          if (edge[way] === id) continue;
          kin.edges.add(edge);
          reached.add(edge[way]);
        }
      }
    }
    return kin;
  };
}
