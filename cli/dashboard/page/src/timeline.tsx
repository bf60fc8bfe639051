import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Results } from "./api";
import { duration } from "./format";

type Span = Results["spans"][number];

const maxNamedRows = 60;
const maxBars = 2000;

/** As few tracks as the steps fit in. They come in the order of their starts. */
function packed(spans: Span[]): Span[][] {
  const tracks: Span[][] = [];
  for (const span of spans) {
    if (tracks.find((track) => (track.at(-1)?.[3] ?? 0) <= span[2])?.push(span) === undefined) tracks.push([span]);
  }
  return tracks;
}

/** A row for each task, and one for all items of a fan-out. In a large run the rows have no names. */
function rowsOf(spans: Span[], fanOutByItem: Map<string, string>): { name: string; tracks: Span[][] }[] {
  const inOrder = spans.toSorted((a, b) => a[2] - b[2]);
  const byTask = new Map<string, Span[]>();
  for (const span of inOrder) {
    const name = fanOutByItem.get(span[0]) ?? span[0];
    if (byTask.get(name)?.push(span) === undefined) byTask.set(name, [span]);
  }
  const fanOuts = new Set(fanOutByItem.values());
  return byTask.size <= maxNamedRows
    ? [...byTask].map(([name, own]) => ({ name, tracks: fanOuts.has(name) ? packed(own) : [own] }))
    : packed(inOrder).map((track) => ({ name: "", tracks: [track] }));
}

function kindOf(role: string): string {
  return role === "executor" || role === "reviewer" ? role : /gate|probe|check$/.test(role) ? "gate" : "engine";
}

interface Props {
  results: Results;
  fanOutByItem: Map<string, string>;
  onChoose: (task: string) => void;
}

export function Timeline({ results, fanOutByItem, onChoose }: Props): JSX.Element {
  const { spans, wall_ms } = results;
  const rows = useMemo(
    () => rowsOf(spans.toSorted((a, b) => b[3] - b[2] - (a[3] - a[2])).slice(0, maxBars), fanOutByItem),
    [spans, fanOutByItem],
  );
  const critical = new Set(results.critical_path.map((task) => fanOutByItem.get(task) ?? task));
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, wall_ms)}%`;
  const bar = ([task, role, from, to, isGood]: Span, at: number): JSX.Element => (
    <span
      key={at} class={`span ${kindOf(role)}${isGood ? "" : " red"}`} style={{ left: share(from), width: share(to - from) }}
      title={`${task}: ${role}, ${duration(to - from)}${isGood ? "" : ", did not pass"}`} onClick={() => onChoose(task)}
    />
  );
  return (
    <div class="timeline">
      <p class="legend">
        {["executor", "gate", "reviewer", "engine"].map((kind) => <span key={kind}><span class={`span ${kind}`} /> {kind}</span>)}
        <span><span class="span red" /> did not pass</span>
        <span>◆ critical path</span>
        {spans.length > maxBars && <span>The {maxBars} longest of {spans.length} steps</span>}
      </p>
      {rows.map(({ name, tracks }, at) => (
        <div class="row" key={at}>
          {name ? <button class="link" onClick={() => onChoose(name)}>{name}{critical.has(name) && " ◆"}</button> : <span />}
          <div class="tracks">{tracks.map((track, place) => <div key={place} class="track">{track.map(bar)}</div>)}</div>
        </div>
      ))}
      <div class="row">
        <span />
        <div class="axis">{[0, 1, 2, 3, 4].map((part) => <span key={part}>{part ? duration((wall_ms * part) / 4) : "0"}</span>)}</div>
      </div>
    </div>
  );
}
