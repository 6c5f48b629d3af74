import type { KnownBlock } from "@slack/web-api";
import type { Notice, Sending } from "../destination.ts";
import { smallPrint } from "./blocks.ts";
import { chartOf, sparkline } from "./chart.ts";

/** Stands in until a picture is there. A chart that fails never holds an alert back. */
export async function textChart(
  { thread, alerts }: Notice,
  { runtime, now }: Sending,
): Promise<KnownBlock | undefined> {
  if (thread.isStorm || !runtime.config.notify.slack.pictures) return undefined;
  const chart = await chartOf(runtime.store.db, alerts[0], now).catch((error: unknown) => {
    runtime.log.warn({ err: error }, "an alert goes without its chart");
  });
  return chart ? smallPrint([`\`${sparkline(chart)}\``, chart.caption]) : undefined;
}
