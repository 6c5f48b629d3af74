import type { FastifyDynamicSwaggerOptions } from "@fastify/swagger";
import { jsonSchemaTransform } from "fastify-type-provider-zod";
import { VERSION } from "../shared/package-files.ts";

const FAILURE = {
  description: "Any failure, with its cause in words",
  type: "object",
  properties: { error: { type: "string" } },
  required: ["error"],
};

/** "GET /api/v1/groups/:id" as "getGroupsById", which generated clients take as a function's name. */
function operationId(method: string, url: string): string {
  const words = url.replace("/api/v1", "").replaceAll(":", "by-").split(/\W+/);
  return method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/** The document comes from the routes' own schemas, with what they all share added here. */
export const openApiOptions: FastifyDynamicSwaggerOptions = {
  openapi: {
    info: { title: "toolnines", version: VERSION },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  },
  transform(input) {
    const { schema, url } = jsonSchemaTransform(input);
    const access = input.route.config?.access ?? "admin";
    const needsToken = access !== "public" && access !== "signed";
    return {
      url,
      schema: {
        ...schema,
        operationId: operationId(String(input.route.method), url),
        security: needsToken ? [{ token: [] }] : [],
        ...(needsToken && { description: `Where tokens are set, it needs one with the ${access} scope.` }),
        response: { ...(schema.response ?? { 200: { description: "Done" } }), default: FAILURE },
      },
    };
  },
};
