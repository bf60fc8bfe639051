import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Of a line that does not wrap. */
const lineHeight = 18;

interface Props {
  lines: number;
  isPinned: boolean;
  children: ComponentChildren;
}

/** A part of a long file. Unless it is pinned, it is drawn only near the visible part of the panel, and elsewhere just takes its room. */
export function Stretch({ lines, isPinned, children }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [{ isNear, height }, setSeen] = useState({ isNear: false, height: lines * lineHeight });
  useLayoutEffect(() => {
    if (!box.current) return;
    const observer = new IntersectionObserver((entries) => {
      for (const entry of entries) setSeen({ isNear: entry.isIntersecting, height: entry.boundingClientRect.height });
    }, { root: box.current.closest(".body"), rootMargin: "100% 0px" });
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const isDrawn = isPinned || isNear;
  return <div ref={box} class="stretch" style={{ height: isDrawn ? "auto" : height }}>{isDrawn && children}</div>;
}
