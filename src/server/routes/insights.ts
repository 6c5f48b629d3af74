import { z } from "zod";
import { readAdvice } from "../../insights/advice/advice.ts";
import { readEvals } from "../../insights/evals/evals.ts";
import { evalComparisonSchema, evalScoreSchema } from "../../insights/evals/schema.ts";
import { listExperiments, MAX_EXPERIMENTS } from "../../insights/experiments/experiments.ts";
import { experimentSchema } from "../../insights/experiments/schema.ts";
import { dueChanges, knownRepositories, readKeepRate } from "../../insights/keep-rate/keep-rate.ts";
import { readSatisfaction } from "../../insights/satisfaction/satisfaction.ts";
import { satisfactionSchema } from "../../insights/satisfaction/schema.ts";
import { readSpend } from "../../insights/spend/spend.ts";
import { adviceSchema } from "../../model/advice.ts";
import { dueChangesSchema, keepRateRowSchema } from "../../model/keep-rate.ts";
import { spendSchema } from "../../model/spend.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { labelField } from "../call-filter.ts";
import { readRoute } from "../read-routes.ts";
import { nextOffsetField, paged, pageFields, type Routes, rangeQuery, withRange } from "../route.ts";

const modelQuery = rangeQuery.extend({ model: z.string().optional() });
/** An experiment is judged on all of its traffic, and a change takes a week to come due, so these start at the start. */
const fromTheStart = { from: rangeQuery.shape.from.describe("ISO time; everything stored when absent") };
const whole = <Query extends { from?: number | undefined }>(query: Query): Query & { from: number; to: number } =>
  withRange({ ...query, from: query.from ?? ALL_TIME.from }, 0);

export const insightRoutes: Routes = (app, runtime) => {
  const { clock } = runtime;

  readRoute(app, "/api/v1/experiments", {
    summary: "Each experiment's variants against its control, with verdicts and offline results",
    query: rangeQuery.extend({ ...fromTheStart, name: z.string().optional(), ...pageFields }),
    answer: z.object({
      experiments: z.array(experimentSchema).describe(`The most recently active first, ${MAX_EXPERIMENTS} at most`),
      moreExperiments: z.number().describe("How many come after this page"),
      ...nextOffsetField,
    }),
    async read({ query }) {
      const { name, limit, offset } = query;
      const list = await listExperiments(runtime, { ...whole(query), names: name ? [name] : undefined }, query);
      return { ...list, nextOffset: list.moreExperiments > 0 ? offset + Math.min(limit, MAX_EXPERIMENTS) : null };
    },
  });

  readRoute(app, "/api/v1/evals", {
    summary: "Offline eval scores, and variants compared task by task",
    query: modelQuery.extend(fromTheStart),
    answer: z.object({ comparisons: z.array(evalComparisonSchema), scores: z.array(evalScoreSchema) }),
    read: ({ query }) => readEvals(runtime, whole(query)),
  });

  readRoute(app, "/api/v1/keep-rate", {
    summary: "The share of the agent's lines still in the code after each interval",
    query: modelQuery.extend(fromTheStart),
    answer: z.object({ keepRate: z.array(keepRateRowSchema) }),
    read: async ({ query }) => ({ keepRate: await readKeepRate(runtime, whole(query)) }),
  });

  readRoute(app, "/api/v1/keep-rate/due", {
    summary: "A repository's code changes that are due for a check, the oldest first",
    query: rangeQuery
      .pick({ service: true, environment: true })
      .extend({ repository: z.string(), userId: z.string().optional(), ...pageFields }),
    answer: dueChangesSchema.extend(nextOffsetField),
    async read({ query }) {
      const { rows, nextOffset } = await paged(query, (page) => dueChanges(runtime, query, page));
      return { changes: rows, repositories: await knownRepositories(runtime), nextOffset };
    },
  });

  readRoute(app, "/api/v1/satisfaction", {
    summary: "How users took the agent's work: model-labelled, or scored by the harness",
    query: modelQuery,
    answer: satisfactionSchema,
    read: ({ query }) => readSatisfaction(runtime, withRange(query, clock())),
  });

  readRoute(app, "/api/v1/spend", {
    summary: "Tokens and cost by context source, billing type, model and day",
    query: modelQuery.extend(labelField),
    answer: spendSchema,
    read: ({ query }) => readSpend(runtime, withRange(query, clock())),
  });

  readRoute(app, "/api/v1/advice", {
    summary: "What to change in the harness, with the numbers: unused tools, context rot and models' habits",
    query: modelQuery,
    answer: adviceSchema,
    read: ({ query }) => readAdvice(runtime, withRange(query, clock())),
  });
};
