import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/**
 * Loads at once, again when one of `inputs` changes, and with `everyMs` that long after each answer.
 * `load` is given its own last value, so that it can ask for just what is new.
 */
export function usePoll<T>(load: (last?: T) => Promise<T>, everyMs: number | null, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    let last: T | undefined;
    let timer: number | undefined;
    let isWanted = true;
    const settle = (next: Loaded<T>): void => {
      if (!isWanted) return;
      setLoaded((shown) => {
        const value = next.value ?? shown.value;
        return value === shown.value && next.error === shown.error ? shown : { value, error: next.error };
      });
      if (everyMs !== null) timer = setTimeout(ask, everyMs);
    };
    const ask = (): void => {
      load(last).then(
        (value) => settle({ value: (last = value) }),
        (error: unknown) => settle({ error: error instanceof Error ? error.message : String(error) }),
      );
    };
    ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, inputs);
  return loaded;
}

/** The time, renewed each second while `ticks`. */
export function useNow(ticks: boolean): number {
  return usePoll(() => Promise.resolve(Date.now()), ticks ? 1000 : null, [ticks]).value ?? Date.now();
}
