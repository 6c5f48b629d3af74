import { Gauge } from "prom-client";
import { exposeTraffic } from "../metrics/traffic.ts";
import { failingDestinations } from "../outbox/health.ts";
import type { Job } from "../shared/job.ts";
import { serial } from "../shared/serial.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { heartbeatJobs } from "./heartbeat.ts";
import { dataJobs, evaluatorJobs } from "./jobs.ts";
import type { Runtime } from "./runtime.ts";
import { type JobState, type Schedule, schedule } from "./scheduler.ts";

/** A job is stalled once it has missed two of its turns and this much more. */
const STALL_GRACE_MS = 2 * MINUTE_MS;

export function isStalled({ succeededAt, everyMs }: JobState, now: number): boolean {
  return now - succeededAt > 2 * everyMs + STALL_GRACE_MS;
}

/** A job that runs the evaluator's jobs for as long as this process leads. Without Kafka it always does. */
export function evaluatorRole(runtime: Runtime): Job {
  const { kafka, clock, log, health, store } = runtime;
  const election = kafka?.broker.elect(kafka.names.evaluatorGroup, kafka.names.leader);
  let active: { jobs: Schedule; removeChecks(): void } | undefined;
  addMetrics(runtime, () => active?.jobs);
  exposeTraffic(runtime, () => active !== undefined);

  function takeOver(): void {
    const jobs = scheduleJobs(runtime);
    const removeChecks = health.add(
      {
        name: "evaluation",
        problem: "A job of the evaluator has stalled",
        stopsWork: false,
        passes: () => !jobs.states.some((state) => isStalled(state, clock())),
      },
      {
        name: "deliveries",
        problem: "Messages are not reaching a destination",
        stopsWork: false,
        passes: async () => (await failingDestinations(store.records, clock())).length === 0,
      },
    );
    active = { jobs, removeChecks };
    if (election) log.info("this evaluator is now the active one");
  }

  async function standDown(): Promise<void> {
    const ending = active;
    active = undefined;
    ending?.removeChecks();
    await ending?.jobs.stop();
  }

  return {
    name: "evaluator",
    everyMs: election ? SECOND_MS / 2 : MINUTE_MS,
    async run() {
      const leads = election?.isLeader() ?? true;
      if (leads && !active) takeOver();
      if (leads || !active) return;
      log.warn("this evaluator is no longer the active one");
      await standDown();
    },
    async stop() {
      // In this order, so that the next one starts from all that this one saved.
      await standDown();
      await election?.leave();
    },
  };
}

function scheduleJobs(runtime: Runtime): Schedule {
  const { clock, log } = runtime;
  const start = (): Schedule => schedule([...evaluatorJobs(runtime), ...heartbeatJobs(runtime)], clock, log);
  let features = start();
  const inTurn = serial();
  const withJobsStopped = (work: () => Promise<void>): Promise<void> =>
    inTurn(async () => {
      await features.stop();
      try {
        await work();
      } finally {
        features = start();
      }
    });
  const data = schedule(dataJobs({ ...runtime, withJobsStopped }), clock, log);
  return {
    get states() {
      return [...features.states, ...data.states];
    },
    async stop() {
      await data.stop();
      await features.stop();
    },
  };
}

function addMetrics({ metrics }: Runtime, activeJobs: () => Schedule | undefined): void {
  new Gauge({
    name: "toolnines_evaluator_active",
    help: "1 in the evaluator that is active, 0 in one that stands by",
    registers: [metrics],
    collect() {
      this.set(activeJobs() ? 1 : 0);
    },
  });
  const byJob = (name: string, help: string, read: (state: JobState) => number): Gauge =>
    new Gauge({
      name,
      help,
      // Prometheus keeps the label `job` for itself.
      labelNames: ["task"],
      registers: [metrics],
      collect() {
        this.reset();
        for (const state of activeJobs()?.states ?? []) this.set({ task: state.name }, read(state) / SECOND_MS);
      },
    });
  byJob("toolnines_task_last_success_timestamp_seconds", "When a job last ended well", (state) => state.succeededAt);
  byJob("toolnines_task_duration_seconds", "How long a job's last run took", (state) => state.lastRunMs);
}
