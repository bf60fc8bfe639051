import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

let lastOutside: HTMLElement | undefined;
addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLElement && !target.closest(".evidence")) lastOutside = target;
});

/** The focus comes to the panel from what opened it, and goes back there. The search box keeps it, for the next match. */
export function useFocusWhileOpen(panel: RefObject<HTMLElement>): void {
  useLayoutEffect(() => {
    if (!(document.activeElement instanceof HTMLInputElement)) panel.current?.focus();
    // Only once the page is drawn again can an event of the hidden list take it.
    return () => queueMicrotask(() => {
      if (document.activeElement === document.body) lastOutside?.focus();
    });
  }, []);
}
