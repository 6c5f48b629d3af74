import { z } from "zod";
import type { Page } from "../store/filter.ts";
import { type App, nextOffsetField, paged, pageFields } from "./route.ts";

interface RouteInputs<Query extends z.ZodObject, Params extends z.ZodObject> {
  summary: string;
  query?: Query;
  params?: Params;
}

interface ParsedRequest<Query extends z.ZodObject, Params extends z.ZodObject> {
  query: z.output<Query>;
  params: z.output<Params>;
}

/** A GET route that a read token may call. */
export function readRoute<Query extends z.ZodObject, Params extends z.ZodObject, Answer extends z.ZodType>(
  app: App,
  url: string,
  route: RouteInputs<Query, Params> & {
    answer: Answer;
    read(request: ParsedRequest<Query, Params>): Promise<z.output<Answer>>;
  },
): void {
  const { summary, query, params, answer, read } = route;
  const inputs = { ...(query && { querystring: query }), ...(params && { params }) };
  const schema = { summary, ...inputs, response: { 200: answer as z.ZodType } };
  app.get(url, { config: { access: "read" }, schema }, (request) => read(request as ParsedRequest<Query, Params>));
}

/** A `readRoute` that answers with one page of rows, under `name`. */
export function listRoute<Query extends z.ZodObject, Params extends z.ZodObject, Row extends z.ZodType>(
  app: App,
  url: string,
  route: RouteInputs<Query, Params> & {
    name: string;
    row: Row;
    list(request: ParsedRequest<Query, Params>, page: Page): Promise<z.output<Row>[]>;
  },
): void {
  const { name, row, list, query = z.object({}), ...inputs } = route;
  readRoute(app, url, {
    ...inputs,
    query: query.extend(pageFields),
    answer: z.object({ [name]: z.array(row), ...nextOffsetField }) as z.ZodType,
    async read(request) {
      const parsed = request as ParsedRequest<Query, Params> & { query: Page };
      const { rows, nextOffset } = await paged(parsed.query, (page) => list(parsed, page));
      return { [name]: rows, nextOffset };
    },
  });
}
