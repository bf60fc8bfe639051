/** For each id, the places at which it parts from others that start alike. */
function forksOf(ids: string[]): Map<string, number[]> {
  const forks = new Map<string, number[]>();
  const groups = [{ members: ids, at: 0, earlier: [0] }];
  for (const { members, at, earlier } of groups) {
    const byLetter = new Map<string, string[]>();
    for (const id of members) {
      if (byLetter.get(id.charAt(at))?.push(id) === undefined) byLetter.set(id.charAt(at), [id]);
    }
    const own = byLetter.size > 1 ? [...earlier, at] : earlier;
    for (const [letter, alike] of byLetter) {
      if (alike.length > 1 && letter !== "") groups.push({ members: alike, at: at + 1, earlier: own });
      else alike.forEach((id) => forks.set(id, own));
    }
  }
  return forks;
}

/** Keeps the letters nearest to a fork, and rather those after it than those before. */
function shortened(id: string, forks: number[], most: number): string {
  let label = "…";
  for (let reach = 0; reach < id.length; reach++) {
    const isKept = (at: number): boolean => forks.some((fork) => at >= fork - reach / 2 && at <= fork + reach);
    const longer = id.replace(/./gs, (letter, at: number) => (isKept(at) ? letter : "…")).replace(/…+/g, "…");
    if (longer.length > most && reach > 0) break;
    label = longer;
  }
  return label;
}

/** Gives a function that cuts an id to about `most` letters, where it is like the others. */
export function labeller(ids: string[]): (id: string, most: number) => string {
  let forks: Map<string, number[]> | undefined;
  return (id, most) => (id.length <= most ? id : shortened(id, (forks ??= forksOf(ids)).get(id) ?? [0], most));
}
