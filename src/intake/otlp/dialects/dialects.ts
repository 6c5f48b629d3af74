import { aiSdk } from "./ai-sdk.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import type { HarnessDialect, SpanDialect } from "./dialect.ts";
import { geminiCli } from "./gemini-cli.ts";
import { genAi } from "./gen-ai.ts";
import { langSmith } from "./langsmith.ts";
import { mcp } from "./mcp.ts";
import { openInference } from "./open-inference.ts";
import { openLlmetry } from "./open-llmetry.ts";
import { pydanticAi } from "./pydantic-ai.ts";

/** Asked first, since their spans borrow GenAI attributes but mean something else by them. */
export const HARNESS_DIALECTS: readonly HarnessDialect[] = [claudeCode, codex, geminiCli];

/** The first that knows a span decides its role. */
export const SPAN_DIALECTS: readonly SpanDialect[] = [
  aiSdk,
  mcp,
  langSmith,
  genAi,
  pydanticAi,
  openInference,
  openLlmetry,
];
