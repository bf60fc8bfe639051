import type { JSX } from "preact";
import type { Summary } from "./api";

/** Runs of one plan differ only in these. */
export function Inputs({ summary: { inputs } }: { summary: Summary }): JSX.Element | null {
  if (!inputs) return null;
  return (
    <dl class="inputs" aria-label="Inputs">
      {Object.entries(inputs).map(([name, value]) => <div key={name} title={`${name}: ${value}`}><dt>{name}</dt><dd>{value}</dd></div>)}
    </dl>
  );
}
