import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import type { AnswerWarning } from "../model/answer-warning.ts";
import type { Page } from "../store/filter.ts";
import { type App, nextOffsetField, paged, pageFields } from "./route.ts";
import { unknownParameters, warningsField } from "./unknown-parameters.ts";

interface RouteInputs<Query extends z.ZodObject, Params extends z.ZodObject> {
  summary: string;
  /** `read` unless given. */
  access?: "admin";
  query?: Query;
  params?: Params;
}

interface ParsedRequest<Query extends z.ZodObject, Params extends z.ZodObject> {
  query: z.output<Query>;
  params: z.output<Params>;
  headers: IncomingHttpHeaders;
  warn(warning: AnswerWarning): void;
}

/** A GET route. Its answer names, under `warnings`, each parameter that it does not know. */
export function readRoute<Query extends z.ZodObject, Params extends z.ZodObject, Answer extends z.ZodObject>(
  app: App,
  url: string,
  route: RouteInputs<Query, Params> & {
    answer: Answer;
    read(request: ParsedRequest<Query, Params>): Promise<z.output<Answer>>;
  },
): void {
  const { summary, access = "read", query, params, answer, read } = route;
  const inputs = { ...(query && { querystring: query }), ...(params && { params }) };
  const schema = { summary, ...inputs, response: { 200: answer.extend(warningsField) as z.ZodType } };
  app.get(url, { config: { access }, schema }, async (request) => {
    const warnings = unknownParameters(request);
    const warn = (warning: AnswerWarning): void => void warnings.push(warning);
    const parsed = { query: request.query, params: request.params, headers: request.headers, warn };
    const found = await read(parsed as ParsedRequest<Query, Params>);
    return warnings.length > 0 ? { ...found, warnings } : found;
  });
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
    answer: z.object({ [name]: z.array(row), ...nextOffsetField }) as z.ZodObject,
    async read(request) {
      const parsed = request as ParsedRequest<Query, Params> & { query: Page };
      const { rows, nextOffset } = await paged(parsed.query, (page) => list(parsed, page));
      return { [name]: rows, nextOffset };
    },
  });
}
