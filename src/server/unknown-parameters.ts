import type { FastifyRequest, RouteOptions } from "fastify";
import { z } from "zod";
import { type AnswerWarning, answerWarningSchema } from "../model/answer-warning.ts";
import { UserError } from "../shared/errors.ts";
import { truncate } from "../shared/format.ts";
import type { App } from "./route.ts";

/** Keeps the answer small, whatever the request holds. */
const MAX_NAMED = 20;
const MAX_NAME_LENGTH = 64;

/** For answers that have no place for `warnings`, such as an export. */
const HEADER = "x-toolnines-ignored-parameters";
/** RFC 7240's way to ask for a refusal. A warning comes too late for a request that changes something. */
const PREFERS_STRICT = /(^|,)\s*handling\s*=\s*"?strict\b/i;

export const warningsField = {
  warnings: z.array(answerWarningSchema).optional().describe("How the answer differs from what was asked, if it does"),
};

/** Refusing them would break callers, and silence would make the answer look filtered. */
export function unknownParameters({ url, routeOptions }: FastifyRequest): AnswerWarning[] {
  if (!url.includes("?")) return [];
  const query = routeOptions.schema?.querystring;
  const known = query instanceof z.ZodObject ? Object.keys(query.shape) : [];
  const [, path = "", search = ""] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const unknown = [...new Set(new URLSearchParams(search).keys())].filter((name) => !known.includes(name));
  const takes = known.length > 0 ? known.join(", ") : "none";
  return unknown.slice(0, MAX_NAMED).map((name) => {
    const parameter = truncate(name, MAX_NAME_LENGTH);
    const message = `The parameter "${parameter}" was ignored: ${path} takes ${takes}.`;
    return { kind: "unknown_parameter", parameter, message };
  });
}

/** Makes the API's routes, and the one that takes events, tell of the parameters that they do not know. */
export function reportUnknownParameters(app: App): void {
  app.addHook("onRoute", (route) => {
    const isApi = route.url.startsWith("/api/v1/");
    if (!isApi && route.url !== "/v1/events") return;
    route.onRequest = [route.onRequest ?? []].flat().concat((request, reply, done) => {
      const names = unknownParameters(request).map(({ parameter = "" }) => parameter);
      if (names.length === 0) return done();
      if (PREFERS_STRICT.test(`${request.headers.prefer}`)) {
        return done(new UserError(`${route.url} does not take ${names.map((name) => `"${name}"`).join(", ")}.`));
      }
      reply.header(HEADER, names.map((name) => encodeURIComponent(name.toWellFormed())).join(", "));
      // Few look at the headers of a download, and these routes are rare enough to log.
      if (route.config?.access === "admin") request.log.warn({ route: route.url, names }, "unknown parameters ignored");
      done();
    });
    // A `readRoute` puts them among its other warnings.
    if (isApi && route.method !== "GET" && route.method !== "HEAD") warnInAnswer(route);
  });
}

function warnInAnswer(route: RouteOptions): void {
  const answers = Object.entries(route.schema?.response ?? {}).map(([status, answer]) => [
    status,
    status.startsWith("2") && answer instanceof z.ZodObject ? answer.extend(warningsField) : answer,
  ]);
  if (answers.length > 0) route.schema = { ...route.schema, response: Object.fromEntries(answers) };
  route.preSerialization = [route.preSerialization ?? []].flat().concat((request, reply, answer, done) => {
    const warnings = reply.statusCode < 300 ? unknownParameters(request) : [];
    done(null, warnings.length > 0 ? { ...(answer as object), warnings } : answer);
  });
}
