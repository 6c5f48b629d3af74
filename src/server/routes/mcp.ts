import { z } from "zod";
import { UserError } from "../../shared/errors.ts";
import { queryString } from "../../shared/query-string.ts";
import type { ReadApi } from "../mcp/server.ts";
import type { App, Routes } from "../route.ts";

/** Reads as the caller, so that the API's own checks apply. */
function readerFor(app: App, authorization: string | undefined): ReadApi {
  return async (url, query) => {
    const response = await app.inject({
      url: url + queryString(query),
      headers: authorization ? { authorization } : {},
    });
    if (response.statusCode !== 200) throw new UserError(response.json().error);
    return response.json();
  };
}

export const mcpRoutes: Routes = (app, { redactStored }) => {
  const config = { access: "read" } as const;

  app.post(
    "/mcp",
    { config, schema: { summary: "A read-only MCP server, over Streamable HTTP", body: z.unknown() } },
    async (request, reply) => {
      const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
      const { createMcpServer } = await import("../mcp/server.ts");
      // A server for each request keeps no session, so any process can answer any request.
      const server = createMcpServer(readerFor(app, request.headers.authorization), redactStored);
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
      await server.connect(transport);
      reply.hijack();
      reply.raw.on("close", () => void server.close());
      await transport.handleRequest(request.raw, reply.raw, request.body);
    },
  );

  // This is how the protocol has a server say that it offers no stream and keeps no session.
  app.route({
    method: ["GET", "DELETE"],
    url: "/mcp",
    config,
    schema: { hide: true },
    handler: (_, reply) => reply.code(405).header("allow", "POST").send({ error: "This MCP server takes POST alone" }),
  });
};
