import { hash, timingSafeEqual } from "node:crypto";
import { isLoopback } from "../shared/network/addresses.ts";
import type { Access } from "./route.ts";

type TokenScope = Extract<Access, "ingest" | "read" | "admin">;
export type Tokens = Record<TokenScope, readonly string[]>;

export interface Caller {
  authorization?: string | undefined;
  host?: string | undefined;
  origin?: string | undefined;
}

export interface Refusal {
  statusCode: 401 | 403;
  reason: string;
}

/** Why a caller may not use a route with this access, if it may not. */
export type Guard = (access: Access, caller: Caller) => Refusal | undefined;

function hasTokens(tokens: Tokens): boolean {
  return Object.values(tokens).some((list) => list.length > 0);
}

/** Why the service may not listen on this address, if it may not. */
export function unprotectedAddressProblem(host: string, tokens: Tokens): string | undefined {
  if (isLoopback(host) || hasTokens(tokens)) return undefined;
  return (
    `Other machines can reach ${host}, so the service needs tokens. Set TOOLNINES_ADMIN_TOKEN, and ` +
    "TOOLNINES_INGEST_TOKEN and TOOLNINES_READ_TOKEN for narrower access. `openssl rand -hex 24` makes one."
  );
}

export function createGuard(tokens: Tokens): Guard {
  return hasTokens(tokens) ? tokenGuard(tokens) : loopbackGuard;
}

/** With no tokens, the only callers to keep out are web pages in a browser on this machine. */
function loopbackGuard(access: Access, { host, origin }: Caller): Refusal | undefined {
  // Slack and GitHub come through a tunnel, under its name, and prove themselves by their signature.
  if (access === "signed") return undefined;
  // A page can point its own name at 127.0.0.1, but its requests still bear that name.
  if (host !== undefined && !isLoopback(host.replace(/:\d+$/, ""))) {
    const reason =
      "Without tokens, this service answers only as localhost. Set TOOLNINES_ADMIN_TOKEN to use other names.";
    return { statusCode: 403, reason };
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    return { statusCode: 403, reason: "Without tokens, this service takes no requests from other sites' pages" };
  }
  return undefined;
}

function tokenGuard(tokens: Tokens): Guard {
  // Digests have one length, so the comparison gives away nothing, a token's length included.
  const digest = (token: string): Buffer => hash("sha256", token, "buffer");
  const known = Object.entries(tokens).flatMap(([scope, list]) => list.map((token) => ({ scope, of: digest(token) })));

  return (access, { authorization = "" }) => {
    if (access === "public" || access === "signed") return undefined;
    const [, token] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
    if (token === undefined) return { statusCode: 401, reason: "Send a token as `Authorization: Bearer TOKEN`" };
    const given = digest(token);
    const scopes = known.filter(({ of }) => timingSafeEqual(of, given)).map(({ scope }) => scope);
    if (scopes.length === 0) return { statusCode: 401, reason: "This token is not known" };
    if (scopes.includes("admin") || scopes.includes(access)) return undefined;
    return { statusCode: 403, reason: `This needs a token with the ${access} scope` };
  };
}
