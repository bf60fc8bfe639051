import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Card, Outline } from "../api";
import type { FanOut } from "../fan_out";
import { isWorking } from "../status";
import { Camera, margin, type View } from "./camera";
import { Edges, lineLength, Shapes, TaskCard, type Placed } from "./drawing";
import { kinFinder } from "./kin";
import { labeller } from "./labels";
import { layOut, maxTasksUpClose, overlaps, readableScale } from "./layout";

/** With more cards than this in view, nobody could read them, and they are drawn as shapes. */
const maxCards = 400;
const maxEdges = 2500;
/** Down to this scale a card has its id and its status, in larger letters. */
const smallScale = 0.42;
const smallLineLength = 13;

interface Props {
  outline: Outline;
  cards: Map<string, Card>;
  fanOuts: Map<string, FanOut>;
  chosen: string | undefined;
  isMoving: boolean;
  onChoose: (task: string) => void;
}

function detailAt(scale: number): string {
  return scale >= readableScale ? "" : scale >= smallScale ? "small" : "tiny";
}

/** The header, a full summary, the search box and the slider. */
const barsHeight = 280;

/** Beside the events, where the page has room for them. It goes by the window alone, or cards would jump as a panel opens or the summary grows. */
function useRoom(): { width: number; height: number } {
  const measure = (): { width: number; height: number } =>
    ({ width: (innerWidth > 800 ? innerWidth - 300 : innerWidth) - 2 * margin, height: innerHeight - barsHeight - 2 * margin });
  const [room, setRoom] = useState(measure);
  useEffect(() => {
    const follow = (): void => setRoom(measure());
    addEventListener("resize", follow);
    return () => removeEventListener("resize", follow);
  }, []);
  return room;
}

function obey(camera: Camera, key: string): boolean {
  const step = 80;
  const pans: Record<string, [number, number] | undefined> = {
    ArrowLeft: [step, 0], ArrowRight: [-step, 0], ArrowUp: [0, step], ArrowDown: [0, -step],
  };
  const pan = pans[key];
  if (pan) camera.panBy(...pan);
  else if (key === "0") camera.fit();
  else if (key === "+" || key === "=") camera.zoomBy(1.3);
  else if (key === "-") camera.zoomBy(1 / 1.3);
  else return false;
  return true;
}

export function Graph({ outline, cards, fanOuts, chosen, isMoving, onChoose }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const world = useRef<HTMLDivElement>(null);
  const searchBox = useRef<HTMLInputElement>(null);
  const camera = useRef<Camera>();
  const [view, setView] = useState<View | null>(null);
  const [hovered, setHovered] = useState<string>();
  const [search, setSearch] = useState("");
  const [toFocus, setToFocus] = useState<string>();

  const room = useRoom();
  // A large graph is the same in any room, and too slow to lay out at each resize.
  const layout = useMemo(() => layOut(outline, room), [outline, outline.tasks.length <= maxTasksUpClose && room]);
  const tasks = useMemo(() => new Map(outline.tasks.map((task) => [task.id, task])), [outline]);
  const labelOf = useMemo(() => labeller([...tasks.keys()]), [tasks]);
  const findKin = useMemo(() => kinFinder(layout.edges), [layout]);
  const kin = useMemo(() => (hovered === undefined ? null : findKin(hovered)), [findKin, hovered]);
  const matches = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const fits = (id: string): boolean => {
      const text = `${id} ${tasks.get(id)?.title ?? ""} ${cards.get(id)?.[1] ?? ""}`.toLowerCase();
      const hasAll = (within: string): boolean => words.every((word) => within.includes(word));
      return cards.has(id) && (hasAll(text) || fanOuts.get(id)?.items.some((item) => hasAll(`${item.text} ${item.card[0]} ${item.card[1]}`.toLowerCase())) === true);
    };
    return words.length > 0 ? new Set([...layout.cards.keys()].filter(fits)) : null;
  }, [search, layout, cards]);

  const reveal = (task: string | undefined, leastScale: number): void => {
    const box = layout.cards.get(task ?? "");
    if (box) camera.current?.reveal(box, leastScale);
  };

  const onResize = useRef<() => void>();
  onResize.current = () => {
    camera.current?.adapt();
    reveal(chosen, 0);
  };

  useLayoutEffect(() => {
    if (!frame.current || !world.current) return;
    const made = (camera.current = new Camera(frame.current, world.current, setView));
    const resizes = new ResizeObserver(() => onResize.current?.());
    resizes.observe(frame.current);
    const onKey = (event: KeyboardEvent): void => {
      const target = event.target as HTMLElement;
      const isTyping = target.matches("textarea, [type=search]") || (event.key.startsWith("Arrow") && target.closest("input, aside"));
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "/") searchBox.current?.focus();
      if (event.key === "/" || obey(made, event.key)) event.preventDefault();
    };
    addEventListener("keydown", onKey);
    return () => {
      resizes.disconnect();
      removeEventListener("keydown", onKey);
    };
  }, []);
  useLayoutEffect(() => camera.current?.adapt(layout, layout.cards.size > maxTasksUpClose ? 0 : readableScale), [layout]);
  useEffect(() => reveal(chosen, 0), [chosen]);
  // In a large graph the card is there only once the camera has come to it.
  useLayoutEffect(() => {
    const card = toFocus && frame.current?.querySelector<HTMLElement>(`[data-task="${CSS.escape(toFocus)}"]`);
    if (!card) return;
    card.focus();
    setToFocus(undefined);
  });

  const detail = detailAt(view?.scale ?? 1);
  const placed: Placed[] = [];
  for (const [id, box] of layout.cards) {
    const card = cards.get(id);
    // A small graph keeps all its cards, so that the keyboard reaches each.
    if (!card || !view || (layout.cards.size > maxCards && !overlaps(box, view))) continue;
    const { title = "", deps = [] } = tasks.get(id) ?? {};
    const label = detail === "tiny" ? id : labelOf(id, detail === "small" ? smallLineLength : 2 * lineLength);
    const awaited = detail === "" ? deps.filter((dep) => cards.get(dep)?.[1] !== "done").map((dep) => labelOf(dep, smallLineLength)) : [];
    placed.push({ box, card, label, title, awaited, fanOut: fanOuts.get(id), isDim: (kin?.tasks ?? matches)?.has(id) === false });
  }
  const isFar = placed.length > maxCards;
  const edges = layout.edges.filter((edge) => view && overlaps(edge, view) && cards.has(edge.to));
  const isThicket = edges.length > maxEdges;

  const taskAt = (event: MouseEvent): string | undefined => {
    const origin = world.current?.getBoundingClientRect();
    if (!isFar || !origin || !view) return taskOf(event);
    const [left, top] = [(event.clientX - origin.x) / view.scale, (event.clientY - origin.y) / view.scale];
    return placed.find(({ box }) => overlaps(box, { left, top, right: left, bottom: top }))?.card[0];
  };
  const chooseNextMatch = (): void => {
    const all = [...(matches ?? [])];
    const next = all[(all.indexOf(chosen ?? "") + 1) % all.length];
    reveal(next, readableScale);
    if (next !== undefined) onChoose(next);
  };
  const focusMatch = (event: Event): void => {
    const found = matches?.has(chosen ?? "") ? chosen : [...(matches ?? [])][0];
    if (found === undefined) return;
    event.preventDefault();
    reveal(found, readableScale);
    setToFocus(found);
  };

  return (
    <section class="graph" aria-label="Graph of the tasks">
      <div class="tools">
        <input
          ref={searchBox} type="search" placeholder="Search  /" title="Enter opens the next match, and Tab goes to its card" aria-label="Search tasks by id, title or status"
          value={search} onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter") chooseNextMatch();
            if (event.key === "Tab" && !event.shiftKey) focusMatch(event);
            if (event.key === "Escape") event.currentTarget.blur();
          }}
        />
        <span role="status">{matches && `${matches.size} found`}</span>
        <span class="spacer" />
        {isThicket && <span>Zoom in for the edges</span>}
        <button onClick={() => camera.current?.zoomBy(1 / 1.3)} aria-label="Zoom out">−</button>
        <button onClick={() => camera.current?.zoomBy(1.3)} aria-label="Zoom in">+</button>
        <button onClick={() => camera.current?.fit()} title="Key: 0">Fit</button>
      </div>
      <div
        class={`frame ${detail}`} ref={frame}
        onClick={(event) => { const task = taskAt(event); if (task !== undefined) onChoose(task); }}
        onPointerMove={(event) => { if (!event.buttons) setHovered(taskAt(event)); }}
        onPointerLeave={() => setHovered(undefined)}
        onFocusIn={(event) => {
          if (!(event.target as HTMLElement).matches(":focus-visible")) return;
          setHovered(taskOf(event));
          reveal(taskOf(event), readableScale);
        }}
        onFocusOut={() => setHovered(undefined)}
      >
        <div class="world" ref={world} style={{ "--scale": view?.scale ?? 1 }}>
          {layout.lanes.map(({ title, top, height }) => title && (
            <div key={top} class="lane" style={{ top, height, width: layout.width }}><h2>{title}</h2></div>
          ))}
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            <Edges
              edges={isThicket ? edges.filter((edge) => kin?.edges.has(edge)).slice(0, maxEdges) : edges} kin={kin}
              flowsInto={(task) => isMoving && isWorking(cards.get(task)?.[1])}
            />
            {isFar && <Shapes placed={placed} />}
          </svg>
          {!isFar && placed.map((one) => <TaskCard key={one.card[0]} {...one} isChosen={one.card[0] === chosen} />)}
        </div>
      </div>
    </section>
  );
}

function taskOf(event: Event): string | undefined {
  return (event.target as Element).closest<HTMLElement>("[data-task]")?.dataset.task;
}
