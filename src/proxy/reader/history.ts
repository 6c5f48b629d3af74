import { asText } from "../../sdk/exchange/json.ts";
import { isModels, type Part } from "../../sdk/exchange/reader.ts";
import { type CallPart, isCall, type ResultPart } from "./step.ts";

/** A run of the model's own parts in a request, which is one response unless the harness has split or joined them. */
export type Run = Part[];

export function runsIn(history: readonly Part[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  for (const part of history) {
    if (!isModels(part)) run = undefined;
    else if (run) run.push(part);
    else {
      run = [part];
      runs.push(run);
    }
  }
  return runs;
}

export interface Results {
  ofCall: Map<CallPart, ResultPart>;
  /** Results whose call the provider holds, so that the request does not repeat it. */
  alone: ResultPart[];
  /** Those at the end, which the model is now asked to answer. */
  latest: ResultPart[];
}

/** Gemini keeps the id beside the result, if it has one. */
export const idOf = (result: ResultPart): string | undefined => result.id ?? asText(result.source.id);

/** Pairs a request's results with its calls: by id, or else in order by the tool's name. */
export function resultsIn(history: readonly Part[]): Results {
  const results: Results = { ofCall: new Map(), alone: [], latest: [] };
  /** For each id, the calls of the latest run that used it. Counters start again in every response. */
  const byId = new Map<string, CallPart[]>();
  const answeredIds = new Set<string | undefined>();
  let run: CallPart[] = [];
  let isInRun = false;
  for (const part of history) {
    if (isModels(part) && !isInRun) [run, results.latest] = [[], []];
    isInRun = isModels(part);
    if (isCall(part)) {
      run.push(part);
      if (part.id) byId.set(part.id, [...(byId.get(part.id) ?? []).filter((call) => run.includes(call)), part]);
    }
    if (part.kind === "user") results.latest = [];
    if (part.kind !== "result") continue;
    const id = idOf(part);
    const candidates = byId.get(id ?? "") ?? run.filter((call) => call.tool === part.tool && !(id && call.id));
    const call = candidates.find((candidate) => !results.ofCall.has(candidate));
    if (call) results.ofCall.set(call, part);
    // Codex adds a script's notices as further results under the same id.
    else if (candidates.length > 0 || answeredIds.has(id)) continue;
    else results.alone.push(part);
    answeredIds.add(id);
    results.latest.push(part);
  }
  return results;
}
