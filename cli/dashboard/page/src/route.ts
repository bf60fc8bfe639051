import { useEffect, useState } from "preact/hooks";

/** What is shown. It is kept in the URL's fragment, so that reloading and going back work. */
export interface Route {
  run?: string;
  view?: string;
  task?: string;
}

export function hrefOf(route: Route): string {
  const parts = new URLSearchParams();
  for (const key of ["run", "view", "task"] as const) {
    const value = route[key];
    if (value !== undefined) parts.set(key, value);
  }
  return `#${parts.toString()}`;
}

export function goTo(route: Route): void {
  location.hash = hrefOf(route);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
