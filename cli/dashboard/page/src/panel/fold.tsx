import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

interface Props {
  title: ComponentChildren;
  class?: string;
  open?: boolean;
  children: ComponentChildren;
}

/** What it holds is neither drawn nor loaded until it is open. */
export function Fold({ title, open = false, children, ...rest }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(open);
  return (
    <details {...rest} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  );
}
