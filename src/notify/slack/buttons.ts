import { z } from "zod";
import { acknowledgeIncident, addSilence } from "../../alerts/actions.ts";
import { ALERT } from "../../model/alert.ts";
import { incidentTarget } from "../../model/silence.ts";
import { requestRepairs } from "../../repair/requests.ts";
import { HOUR_MS } from "../../shared/time.ts";
import type { NotifyDependencies } from "../dependencies.ts";
import { SILENCE_HOURS } from "./alert-message.ts";

const pressSchema = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: z.string(), username: z.string().optional() }),
  actions: z.tuple([z.object({ action_id: z.enum(["acknowledge", "silence", "repair"]), value: z.string() })]),
});

/** Acts on a button, and ignores any other payload. The message then changes as it does for the same act elsewhere. */
export async function pressButton(
  dependencies: Pick<NotifyDependencies, "store" | "clock">,
  payload: unknown,
): Promise<void> {
  const press = pressSchema.safeParse(payload).data;
  if (!press) return;
  const { records } = dependencies.store;
  const [{ action_id: action, value }] = press.actions;
  const alert = await records.get(ALERT, value);
  if (!alert) return;
  const [author, now] = [press.user.username ?? press.user.id, dependencies.clock()];
  if (action === "repair") {
    await requestRepairs(dependencies, { alertId: alert.id });
  } else if (action === "acknowledge") {
    await acknowledgeIncident(records, alert, { author }, now);
  } else {
    const details = { endsAt: now + SILENCE_HOURS * HOUR_MS, author, reason: "Silenced from Slack" };
    await addSilence(records, { ...incidentTarget(alert), ...details }, now);
  }
}
