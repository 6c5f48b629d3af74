import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Runtime } from "../service/runtime.ts";
import { UserError } from "../shared/errors.ts";
import { ALL_TIME, DAY_MS, iso } from "../shared/time.ts";
import type { Page } from "../store/filter.ts";

/**
 * Who may call a route. `public` holds no data, and a `signed` route checks its sender's signature itself.
 * A route that names none needs an admin token.
 */
export type Access = "public" | "signed" | "ingest" | "read" | "admin";

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
  }
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface AppOptions {
  mode: "live" | "demo" | "replay";
  /** A process without the api role serves its health and metrics alone. */
  healthOnly?: boolean;
}

/** Each set of routes is registered in a context of its own, so its body parsers and hooks stay with it. */
export type Routes = (app: App, runtime: Runtime, options: AppOptions) => void | Promise<void>;

const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "expected an ISO time such as 2026-03-02T10:00:00Z",
  })
  .transform((text) => Math.min(Math.max(Date.parse(text), ALL_TIME.from), ALL_TIME.to));

export const rangeQuery = z.object({
  from: time.optional().describe("ISO time; a day before `to` when absent"),
  to: time.optional().describe("ISO time, not included; open-ended when absent"),
  service: z.string().optional(),
  environment: z.string().optional(),
});

export const filterQuery = rangeQuery.extend({
  tool: z.string().optional(),
  model: z.string().optional(),
  harnessVersion: z.string().optional(),
});

export const pageFields = {
  limit: z.coerce.number().int().min(1).max(10_000).default(1000),
  offset: z.coerce.number().int().min(0).max(1_000_000_000).default(0),
};

export const nextOffsetField = {
  nextOffset: z.number().nullable().describe("The next page's offset; null on the last"),
};

/** Fills in the range that a query leaves out. */
export function withRange<Query extends { from?: number | undefined; to?: number | undefined }>(
  query: Query,
  now: number,
): Query & { from: number; to: number } {
  const { to = ALL_TIME.to, from = Math.max(0, (query.to ?? now) - DAY_MS) } = query;
  if (from > to) throw new UserError(`The range ends at ${iso(to)}, before it starts at ${iso(from)}.`);
  return { ...query, from, to };
}

/** Asks for one row more than the page holds, to learn whether another page follows. */
export async function paged<Row>(
  { limit, offset }: Page,
  list: (page: Page) => Promise<Row[]>,
): Promise<{ rows: Row[]; nextOffset: number | null }> {
  const rows = await list({ limit: limit + 1, offset });
  return { rows: rows.slice(0, limit), nextOffset: rows.length > limit ? offset + limit : null };
}
