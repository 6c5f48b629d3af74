import { UserError } from "../shared/errors.ts";
import { createGuard, type Tokens } from "./access.ts";
import type { App } from "./route.ts";

/** Runs before a body is read, on every route. One that forgot to name its access is left to admins. */
export function guardRoutes(app: App, tokens: Tokens): void {
  const guard = createGuard(tokens);
  app.addHook("onRequest", (request, reply, done) => {
    const access = request.is404 ? "public" : (request.routeOptions.config.access ?? "admin");
    const refusal = guard(access, request.headers);
    if (!refusal) return done();
    if (refusal.statusCode === 401) reply.header("www-authenticate", "Bearer");
    done(new UserError(refusal.reason, refusal.statusCode));
  });
}
