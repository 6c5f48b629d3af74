import { type PointerEvent, useEffect, useEffectEvent, useState } from "react";
import type { TimeRange } from "../../shared/time.ts";

/** The starts of a chart's first and last steps, and the room beside its plot in pixels. */
interface Plot extends TimeRange {
  stepMs: number;
  left: number;
  right: number;
}

interface Drag {
  box: DOMRect;
  start: number;
  end: number;
}

/** A drag across a chart. It is followed on the window, so one that ends past an edge reaches that edge. */
export function useDrag(
  { from, to, stepMs, left, right }: Plot,
  onZoom: ((range: TimeRange) => void) | undefined,
): { drag: Drag | undefined; onPointerDown(event: PointerEvent): void } {
  const [drag, setDrag] = useState<Drag>();
  function stepAt(x: number, box: DOMRect): number {
    const share = Math.min(1, Math.max(0, (x - box.left - left) / (box.width - left - right)));
    return from + Math.round((share * (to - from)) / stepMs) * stepMs;
  }
  const onPointer = useEffectEvent(({ type, clientX }: globalThis.PointerEvent) => {
    if (!drag) return;
    const end = stepAt(clientX, drag.box);
    setDrag(type === "pointermove" ? { ...drag, end } : undefined);
    if (type !== "pointerup" || end === drag.start) return;
    onZoom?.({ from: Math.min(drag.start, end), to: Math.max(drag.start, end) + stepMs });
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["pointermove", "pointerup", "pointercancel"] as const) {
      addEventListener(type, (event) => onPointer(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  function onPointerDown({ target, clientX, button, pointerType }: PointerEvent): void {
    const box = (target as Element).closest(".recharts-wrapper")?.getBoundingClientRect();
    // A finger that moves across a chart is reading it, or scrolling.
    if (!onZoom || !box || button !== 0 || pointerType === "touch") return;
    const start = stepAt(clientX, box);
    setDrag({ box, start, end: start });
  }
  return { drag, onPointerDown };
}
