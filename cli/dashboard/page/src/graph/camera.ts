import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent } from "d3-zoom";
import type { Box } from "./layout";

/** The part of the graph that is worth drawing, and the scale at which it is seen. */
export interface View extends Box {
  scale: number;
}

export const margin = 16;

/** Pans and zooms `world` within `frame` by its transform alone. `onView` hears of it only when more has to be drawn. */
export class Camera {
  private readonly behaviour = zoom<HTMLElement, unknown>();
  private drawn: View | null = null;
  private size = { width: 1, height: 1 };
  /** Until the user moves the graph, it follows the size of its frame. */
  private isFitted = true;
  /** It does so no further than this, until the user asks to see all. */
  private leastScale = 0;

  constructor(
    private readonly frame: HTMLElement,
    private readonly world: HTMLElement,
    private readonly onView: (view: View) => void,
  ) {
    this.behaviour
      .duration(0)
      .clickDistance(4)
      .wheelDelta((event: WheelEvent) => Math.max(-0.3, Math.min(0.3, -event.deltaY * 0.01)))
      .filter((event: MouseEvent) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
      // During a drag the browser moves a picture of the graph. Kept for a zoom too, that would blur the text.
      .on("start end", ({ type, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
        if (sourceEvent instanceof MouseEvent && sourceEvent.type !== "wheel") world.style.willChange = type === "start" ? "transform" : "";
      })
      .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => {
        if (event.sourceEvent) this.isFitted = false;
        this.show();
      });
    select(frame).call(this.behaviour).on("dblclick.zoom", null).on("wheel.pan", (event: WheelEvent) => {
      event.preventDefault();
      if (!event.ctrlKey && !event.metaKey) this.panBy(-event.deltaX, -event.deltaY);
    }, { passive: false });
  }

  /** Call when the graph or the frame has changed its size. */
  adapt(size = this.size, leastScale = this.leastScale): void {
    this.size = size;
    this.leastScale = leastScale;
    if (this.isFitted) this.fit(leastScale);
    else this.show();
  }

  /** What does not fit at `leastScale` is left below and to the right. */
  fit(leastScale = 0): void {
    const [width, height] = [this.frame.clientWidth, this.frame.clientHeight];
    const room = Math.min((width - 2 * margin) / this.size.width, (height - 2 * margin) / this.size.height);
    // If it has to be scrolled far anyway, it may as well fill the width.
    const wanted = room < 0.7 * leastScale ? Math.min(1, (width - 2 * margin) / this.size.width) : Math.min(1.15, room);
    const scale = Math.max(1e-4, leastScale, wanted);
    this.behaviour.scaleExtent([Math.max(1e-4, Math.min(room, 0.2)), 2.5]);
    const inset = (spare: number): number => Math.round(Math.max(margin, spare / 2));
    const [x, y] = [inset(width - scale * this.size.width), inset(height - scale * this.size.height)];
    this.behaviour.transform(select(this.frame), zoomIdentity.translate(x, y).scale(scale));
    this.leastScale = leastScale;
    this.isFitted = true;
  }

  panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.frame);
    this.isFitted = false;
    this.behaviour.translateBy(select(this.frame), x / k, y / k);
  }

  zoomBy(factor: number): void {
    this.isFitted = false;
    this.behaviour.scaleBy(select(this.frame), factor);
  }

  /** Moves only if the box is out of sight, or smaller than `leastScale`. */
  reveal(box: Box, leastScale: number): void {
    const seen = this.visible(0);
    if (seen.scale >= leastScale && contains(seen, box)) return;
    this.isFitted = false;
    if (seen.scale < leastScale) this.behaviour.scaleTo(select(this.frame), 1);
    this.behaviour.translateTo(select(this.frame), (box.left + box.right) / 2, (box.top + box.bottom) / 2);
  }

  /** With `extra` times the frame's size on every side. */
  private visible(extra: number): View {
    const transform = zoomTransform(this.frame);
    const { clientWidth: width, clientHeight: height } = this.frame;
    const [left, top] = transform.invert([-extra * width, -extra * height]);
    const [right, bottom] = transform.invert([(1 + extra) * width, (1 + extra) * height]);
    return { left, top, right, bottom, scale: transform.k };
  }

  private show(): void {
    const { x, y, k } = zoomTransform(this.frame);
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    if (this.drawn?.scale !== k || !contains(this.drawn, this.visible(0))) this.onView((this.drawn = this.visible(0.25)));
  }
}

function contains(outer: Box, inner: Box): boolean {
  return outer.left <= inner.left && outer.top <= inner.top && outer.right >= inner.right && outer.bottom >= inner.bottom;
}
