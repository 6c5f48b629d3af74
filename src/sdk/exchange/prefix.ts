import { digest, type Prefix } from "./digests.ts";
import { canonicalJson } from "./json.ts";
import { isModels, type Prompt } from "./reader.ts";

/** The call before this one is nearly always one step back. A few more cover steps that a harness splits or adds. */
export const EARLIER_HISTORIES = 4;

const SECONDS: Record<string, number> = { m: 60, h: 3600 };

export function prefixOf({ tools, system, settings, history, breakpoint, ttl }: Prompt): Prefix {
  const earlier: string[] = [];
  let chain = digest("");
  let isInStep = false;
  for (const part of history) {
    if (isModels(part) && !isInStep) earlier.push(chain);
    isInStep = isModels(part);
    // An item's id is not shown to the model.
    const item = part.kind === "reference" ? part.item : undefined;
    chain = digest(chain + JSON.stringify({ ...part, item, source: undefined }));
  }
  const definitions = tools.map(({ definition }) => definition);
  const [, amount, unit = ""] = /^(\d{1,4})([mh])$/.exec(ttl ?? "") ?? [];
  return {
    tools: digest(JSON.stringify(definitions)),
    toolSet: digest(definitions.map(canonicalJson).sort().join()),
    system: digest(system.text + (system.media ?? "")),
    settings: digest(canonicalJson(settings)),
    opening: earlier[0] ?? chain,
    history: chain,
    earlier: earlier.slice(-EARLIER_HISTORIES),
    breakpoint,
    ttlSeconds: Number(amount) * (SECONDS[unit] ?? 0) || undefined,
  };
}
