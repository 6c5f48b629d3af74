import type { Config } from "../config/config.ts";
import { createAnnouncer } from "../notify/announcer.ts";
import { destinationsOf } from "../notify/destinations.ts";
import { notifyJobs } from "../notify/jobs.ts";
import { senderFor } from "../notify/notices.ts";
import { notifySettings } from "../notify/settings.ts";
import { outboxJobs } from "../outbox/outbox.ts";
import { repairJobs, repairSenders } from "../repair/jobs.ts";
import { repairSettings } from "../repair/settings.ts";
import type { Job } from "../shared/job.ts";
import type { Runtime } from "./runtime.ts";

/** Repairs and notifications decide what to send, and one outbox sends it. */
export function outboundJobs(runtime: Runtime): Job[] {
  const senders = destinationsOf(runtime.config.notify).map((destination) => senderFor(destination, runtime));
  return [
    ...repairJobs(runtime, createAnnouncer(runtime)),
    ...notifyJobs(runtime),
    ...outboxJobs(runtime, [...senders, ...repairSenders(runtime)]),
  ];
}

/** The settings without any destination, tracker or agent. Tasks, briefs and verification still work. */
export function sendingNothing(config: Config): Config {
  const { github, linear, agent } = repairSettings.repair.parse({});
  return { ...config, notify: notifySettings.notify.parse({}), repair: { ...config.repair, github, linear, agent } };
}
