import { LRUCache } from "lru-cache";
import { z } from "zod";
import { acknowledgeIncident, addSilence } from "../../alerts/actions.ts";
import { ALERT } from "../../model/alert.ts";
import { incidentTarget } from "../../model/silence.ts";
import { postJson } from "../../outbox/http.ts";
import { requestRepairs } from "../../repair/requests.ts";
import { UserError } from "../../shared/errors.ts";
import { HOUR_MS, SECOND_MS } from "../../shared/time.ts";
import type { NotifyDependencies } from "../dependencies.ts";
import { SILENCE_HOURS } from "./alert-message.ts";
import { NO_AUTO_FORMATTING } from "./blocks.ts";

/** Slack shows an error after 3 s. The other half is left for the network and a busy process. */
const ACKNOWLEDGE_WITHIN_MS = 1.5 * SECOND_MS;

const pressSchema = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: z.string(), username: z.string().optional() }),
  response_url: z.string().optional(),
  actions: z.tuple([
    z.object({
      action_id: z.enum(["acknowledge", "silence", "repair"]),
      value: z.string(),
      action_ts: z.string().optional(),
    }),
  ]),
});
type Press = z.infer<typeof pressSchema>;

type Dependencies = Pick<NotifyDependencies, "store" | "clock" | "log">;

/** The message then changes as it does for the same act elsewhere. */
async function act(dependencies: Dependencies, { user, actions: [{ action_id, value }] }: Press): Promise<void> {
  const { records } = dependencies.store;
  const alert = await records.get(ALERT, value);
  if (!alert) throw new UserError("the alert is no longer stored", 404);
  const [author, now] = [user.username ?? user.id, dependencies.clock()];
  if (action_id === "repair") {
    await requestRepairs(dependencies, { alertId: alert.id });
  } else if (action_id === "acknowledge") {
    await acknowledgeIncident(records, alert, { author }, now);
  } else {
    const details = { endsAt: now + SILENCE_HOURS * HOUR_MS, author, reason: "Silenced from Slack" };
    await addSilence(records, { ...incidentTarget(alert), ...details }, now);
  }
}

const ACTS = { acknowledge: "acknowledge the incident", silence: "silence the incident", repair: "open a repair" };

/** To the one who pressed, alone. It goes past the outbox, which needs the store that has just failed. */
function tellOfFailure({ actions: [{ action_id }] }: Press, url: string, failure: unknown): Promise<void> {
  const cause = failure instanceof UserError ? failure.message : "its store failed. Press the button again";
  const text = `toolnines could not ${ACTS[action_id]}: ${cause}.`;
  return postJson(url, { response_type: "ephemeral", replace_original: false, text, ...NO_AUTO_FORMATTING }, "");
}

export interface Buttons {
  /**
   * Acts on a button, once however often the press arrives, and ignores any other payload. Resolves when Slack should
   * be answered: when the work is done, or at a deadline while it goes on. Rejects if the failure could not be told.
   */
  press(payload: unknown, envelopeId?: string): Promise<void>;
  /** Waits for the work that is under way. */
  finish(): Promise<void>;
}

export function createButtons(dependencies: Dependencies): Buttons {
  const { log } = dependencies;
  const underWay = new Set<Promise<unknown>>();
  const recent = new LRUCache<string, Promise<void>>({ max: 200 });

  function start(press: Press): Promise<void> {
    const work = act(dependencies, press).catch((failure: unknown) => {
      log[failure instanceof UserError ? "warn" : "error"]({ err: failure }, "a Slack button failed");
      if (!press.response_url) throw failure;
      return tellOfFailure(press, press.response_url, failure).catch((error: unknown) => {
        log.error({ err: error }, "whoever pressed it could not be told");
        throw failure;
      });
    });
    const ended: Promise<unknown> = work.catch(() => undefined).then(() => underWay.delete(ended));
    underWay.add(ended);
    return work;
  }

  return {
    async press(payload, envelopeId) {
      const press = pressSchema.safeParse(payload).data;
      if (!press) return;
      const [{ action_id, value, action_ts = envelopeId }] = press.actions;
      const key = action_ts && `${press.user.id}/${action_id}/${value}/${action_ts}`;
      const work = (key && recent.get(key)) || start(press);
      if (key) recent.set(key, work);
      await new Promise<void>((resolve, reject) => {
        const deadline = setTimeout(resolve, ACKNOWLEDGE_WITHIN_MS);
        work.then(resolve, reject).finally(() => clearTimeout(deadline));
      });
    },
    async finish() {
      while (underWay.size > 0) await Promise.all(underWay);
    },
  };
}
