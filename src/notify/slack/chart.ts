import type { KnownBlock } from "@slack/web-api";
import { PNG } from "pngjs";
import { kindNamed } from "../../alerts/kinds/index.ts";
import type { Finding } from "../../model/alert.ts";
import { formatPercent } from "../../shared/format.ts";
import { ceilTo, HOUR_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { loadTrends } from "../../store/model-call-trends.ts";
import { countByStep } from "../../store/repair-evidence.ts";
import type { Notice, SendContext } from "../destination.ts";
import { contextBlock } from "./blocks.ts";

const STEPS = 30;

export interface Chart {
  /** Null for a step without calls. */
  rates: (number | null)[];
  /** The step in which the problem began. */
  onset: number;
  usual: number | null;
  top: number;
  caption: string;
}

async function stepsOf(
  db: Database,
  alert: Finding,
  range: TimeRange,
  stepMs: number,
): Promise<{ step: number; calls: number; failures: number }[]> {
  const measure = kindNamed(alert.kind)?.measure;
  if (measure === "reasoning") {
    const trend = (await loadTrends(db, "reasoning", range, stepMs)).find((one) =>
      (["service", "environment", "model"] as const).every((field) => one[field] === alert[field]),
    );
    return trend?.periods.map((period) => ({ ...period, step: (period.start - range.from) / stepMs })) ?? [];
  }
  // A canary's failures are lost in the whole fleet's rate.
  if (alert.errorClass === null || measure === "release") return [];
  const groupId = measure === "error_group" ? alert.subject : null;
  return countByStep(db, { ...alert, groupId }, range, stepMs);
}

/** The alert's failure rate, from well before it began. Undefined for an alert that has none, such as slowness. */
export async function chartOf(db: Database, alert: Finding, now: number): Promise<Chart | undefined> {
  const since = Date.parse(alert.since);
  const stepMs = ceilTo(Math.max(3 * (now - since), HOUR_MS) / STEPS, MINUTE_MS);
  const to = ceilTo(now, stepMs);
  const from = to - STEPS * stepMs;
  const steps = await stepsOf(db, alert, { from, to }, stepMs);
  const rates: Chart["rates"] = Array(STEPS).fill(null);
  for (const { step, calls, failures } of steps) rates[step] = calls > 0 ? failures / calls : null;
  const peak = Math.max(...rates.map((rate) => rate ?? 0));
  if (peak === 0) return undefined;
  const usual = alert.evidence.baselineRate;
  const hours = Math.round((to - from) / HOUR_MS);
  const caption = `The last ${hours === 1 ? "hour" : `${hours} hours`}: peak ${formatPercent(peak)}`;
  return {
    rates,
    onset: Math.floor((since - from) / stepMs),
    usual,
    top: Math.max(peak, usual ?? 0),
    caption: usual === null ? caption : `${caption}, usually ${formatPercent(usual)}`,
  };
}

const LEVELS = "▁▂▃▄▅▆▇█";

/** The chart in characters, which needs no upload. A chart that fails never holds an alert back. */
export async function textChart({ thread, alerts }: Notice, context: SendContext): Promise<KnownBlock | undefined> {
  if (thread.isStorm) return undefined;
  const chart = await chartOf(context.store.db, alerts[0], context.now).catch((error: unknown) => {
    context.log.warn({ err: error }, "an alert goes without its chart");
  });
  if (!chart) return undefined;
  const { rates, top, caption } = chart;
  const levels = rates.map((rate) => (rate === null ? " " : LEVELS[Math.round((rate / top) * (LEVELS.length - 1))]));
  return contextBlock([`\`${levels.join("").trimStart()}\``, caption]);
}

const [BAR_WIDTH, BAR_GAP, MARGIN, PLOT_HEIGHT] = [16, 4, 16, 120];
const COLOURS = { paper: 0xffffffff, axis: 0xd0d4daff, before: 0x9aa4b2ff, during: 0xd6403aff, usual: 0x1f2933ff };

/** A bar for each step, red from the onset, and the usual rate as a dashed line. The caption carries the figures. */
export function drawChart({ rates, onset, usual, top }: Chart): Buffer {
  const plotWidth = rates.length * (BAR_WIDTH + BAR_GAP) - BAR_GAP;
  const png = new PNG({ width: plotWidth + 2 * MARGIN, height: PLOT_HEIGHT + 2 * MARGIN });
  function fill(left: number, upper: number, width: number, height: number, colour: number): void {
    for (let y = upper; y < upper + height; y++) {
      for (let x = left; x < left + width; x++) png.data.writeUInt32BE(colour, 4 * (y * png.width + x));
    }
  }
  const floor = MARGIN + PLOT_HEIGHT;
  const heightOf = (rate: number): number => Math.round((rate / top) * PLOT_HEIGHT);
  fill(0, 0, png.width, png.height, COLOURS.paper);
  fill(MARGIN, floor, plotWidth, 2, COLOURS.axis);
  for (const [step, rate] of rates.entries()) {
    const left = MARGIN + step * (BAR_WIDTH + BAR_GAP);
    const height = rate === null ? 0 : Math.max(1, heightOf(rate));
    fill(left, floor - height, BAR_WIDTH, height, step < onset ? COLOURS.before : COLOURS.during);
    if (usual !== null) fill(left + BAR_GAP, floor - heightOf(usual) - 1, BAR_WIDTH - BAR_GAP, 2, COLOURS.usual);
  }
  return PNG.sync.write(png);
}
