import { useEffect, useState } from "preact/hooks";

const retryMs = 1000;
const patienceMs = 3000;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/**
 * Loads at once, again when one of `inputs` changes, and with `everyMs` that long after each answer.
 * `load` is given its own last value, so that it can ask for just what is new. After an error it tries again.
 */
export function usePoll<T>(load: (last?: T) => Promise<T>, everyMs: number | null, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    let last: T | undefined;
    let timer: number | undefined;
    let isWanted = true;
    const show = (next: Loaded<T>): void => {
      if (!isWanted) return;
      setLoaded((shown) => {
        const value = next.value ?? shown.value;
        return value === shown.value && next.error === shown.error ? shown : { value, error: next.error };
      });
    };
    const ask = (): void => {
      // The request stays open, since a server that was only held up will answer it.
      if (everyMs !== null && last !== undefined) timer = setTimeout(() => show({ error: "The dashboard does not answer." }), patienceMs);
      const settle = (next: Loaded<T>, waitMs: number | null): void => {
        clearTimeout(timer);
        show(next);
        if (isWanted && waitMs !== null) timer = setTimeout(ask, waitMs);
      };
      load(last).then(
        (value) => settle({ value: (last = value) }, everyMs),
        (error: unknown) => settle({ error: messageOf(error) }, everyMs ?? retryMs),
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
