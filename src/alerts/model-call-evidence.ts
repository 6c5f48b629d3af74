import { z } from "zod";
import type { Scope } from "../events/common.ts";
import { CACHE_CAUSES, CACHE_REMEDIES, WHERE_TO_LOOK } from "../model/reasoning.ts";
import { WHAT_IS_OWED } from "../reasoning/advice.ts";
import { APIS } from "../sdk/exchange/digests.ts";
import { counted } from "../shared/format.ts";
import type { TimeRange } from "../shared/time.ts";
import { listCacheBreaks, listCacheHealth } from "../store/cache.ts";
import type { Database } from "../store/database.ts";
import type { CallFilter } from "../store/model-call-sql.ts";
import { type Check, checkRows, countChecksByVersion } from "../store/model-call-trends.ts";
import { listLosses } from "../store/reasoning.ts";
import type { Cell } from "../store/repair-evidence.ts";
import type { CallRows } from "../store/repair-slices.ts";
import { kindNamed } from "./kinds/index.ts";

const LOSSES_READ = 200;
const SAMPLES = 3;

type Problem = Scope & { kind: string; model: string | null };

function checkOf({ kind }: Problem): Check | undefined {
  const measure = kindNamed(kind)?.measure;
  return measure === "reasoning" || measure === "cache" ? measure : undefined;
}

const filterOf = ({ service, environment, model }: Problem, { from, to }: TimeRange): CallFilter => ({
  service,
  environment,
  model: model ?? undefined,
  from,
  to,
});

/** How a problem of model calls is counted in traffic. Undefined for any other kind. */
export function modelCallMeasure(db: Database, problem: Problem): ((range: TimeRange) => Promise<Cell[]>) | undefined {
  const check = checkOf(problem);
  return check && ((range) => countChecksByVersion(db, check, filterOf(problem, range)));
}

export function modelCallRows(problem: Problem): CallRows | undefined {
  const check = checkOf(problem);
  return check && ((range) => checkRows(check, filterOf(problem, range)));
}

export const modelCallEvidenceSchema = z.object({
  samples: z.array(
    z.object({
      time: z.iso.datetime(),
      sessionId: z.string(),
      eventId: z.string(),
      harnessVersion: z.string(),
      explanation: z.string(),
    }),
  ),
  advice: z.array(z.string()).describe("What the provider needs and where to look, as Markdown"),
});
export type ModelCallEvidence = z.infer<typeof modelCallEvidenceSchema>;

/** For a brief. Explanations and advice are our own words; everything else came from the harness. */
export async function modelCallEvidence(
  db: Database,
  problem: Problem,
  range: TimeRange,
): Promise<ModelCallEvidence | null> {
  const check = checkOf(problem);
  if (!check) return null;
  return (check === "reasoning" ? lossEvidence : cacheEvidence)(db, filterOf(problem, range));
}

async function lossEvidence(db: Database, filter: CallFilter): Promise<ModelCallEvidence> {
  const losses = await listLosses(db, filter, { limit: LOSSES_READ, offset: 0 });
  // Each session's first loss, since its later ones mostly repeat it.
  const samples = [...new Map(losses.map((loss) => [loss.sessionId, loss])).values()].slice(0, SAMPLES);
  const owed = APIS.filter((api) => losses.some((loss) => loss.api === api)).map((api) => WHAT_IS_OWED[api]);
  return { samples, advice: [...owed, ...new Set(losses.map(({ kind }) => WHERE_TO_LOOK[kind]))] };
}

async function cacheEvidence(db: Database, filter: CallFilter): Promise<ModelCallEvidence> {
  const [health] = await listCacheHealth(db, { ...filter, acrossVersions: true });
  const causes = health?.causes.slice(0, SAMPLES) ?? [];
  const breaks = await listCacheBreaks(db, { ...filter, cause: causes[0]?.cause }, { limit: SAMPLES, offset: 0 });
  return {
    samples: breaks.map((each) => ({
      ...each,
      explanation: `${counted(each.lostTokens, "token")} missed the cache: ${CACHE_CAUSES[each.cause]}.`,
    })),
    advice: causes.map(
      ({ cause, lostTokens }) =>
        `${counted(lostTokens, "token")} lost, ${CACHE_CAUSES[cause]}. ${CACHE_REMEDIES[cause]}`,
    ),
  };
}
