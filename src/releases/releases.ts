import type { Rollout } from "../detect/release/rollouts.ts";
import { listText } from "../detect/release/wording.ts";
import type { Scope } from "../events/common.ts";
import type { Judgement, Release } from "../model/release.ts";
import { UserError } from "../shared/errors.ts";
import { sumOf } from "../shared/group-by.ts";
import { DAY_MS, iso, SECOND_MS, type TimeRange } from "../shared/time.ts";
import { EVERY_ROW, type Page } from "../store/filter.ts";
import { nameGroups } from "../store/releases.ts";
import { Comparisons } from "./comparisons.ts";
import { type Fleet, listFleets } from "./fleet.ts";
import type { ReleaseDependencies } from "./settings.ts";

type ScopeFilter = { [Field in keyof Scope]?: string | undefined };

interface Listed {
  fleet: Fleet;
  rollout: Rollout;
}

/** Of the canaries that are out together with one, this many are judged first, to keep them out of its baseline. */
const MAX_OTHER_CANARIES = 3;

const isIn = (fleet: Fleet, { service = fleet.service, environment = fleet.environment }: ScopeFilter): boolean =>
  fleet.service === service && fleet.environment === environment;

/** The newest first. */
function listedOf(fleets: readonly Fleet[]): Listed[] {
  return fleets
    .flatMap((fleet) => fleet.rollouts.map((rollout) => ({ fleet, rollout })))
    .reverse()
    .sort((a, b) => b.rollout.firstAt - a.rollout.firstAt);
}

/** The versions that had calls in the range, the newest first. Each is judged on its whole rollout. */
export async function listReleases(
  dependencies: ReleaseDependencies,
  filter: TimeRange & ScopeFilter & { version?: string | undefined; maxAgeSeconds?: number | undefined },
  { limit, offset }: Page = EVERY_ROW,
  now: number = dependencies.clock(),
): Promise<Release[]> {
  const fleets = (await listFleets(dependencies.store)).filter((fleet) => isIn(fleet, filter));
  const listed = filter.version === undefined ? listedOf(fleets) : withVersion(fleets, filter.version, filter);
  const page = listed
    .filter(({ rollout }) => rollout.hours.some(({ firstAt, lastAt }) => lastAt >= filter.from && firstAt < filter.to))
    .slice(offset, offset + limit);
  const maxAgeMs = (filter.maxAgeSeconds ?? 0) * SECOND_MS;
  const releases: Release[] = [];
  for (const one of page.reverse()) releases.unshift(await releaseOf(dependencies, one, now, maxAgeMs));
  return releases;
}

/** One verdict, for a pipeline. It refuses to guess which service or environment is meant. */
export async function findRelease(
  dependencies: ReleaseDependencies,
  version: string,
  filter: ScopeFilter,
): Promise<Release> {
  const fleets = (await listFleets(dependencies.store)).filter((fleet) => isIn(fleet, filter));
  const listed = withVersion(fleets, version, filter);
  const services = [...new Set(listed.map(({ fleet }) => fleet.service))].sort();
  if (services.length > 1) throw new UserError(`Several services have ${version}. Name one: ${listText(services)}.`);
  // Even if only one has the version yet: staging's verdict must not promote a canary in production.
  const environments = fleets.filter(({ service }) => service === services[0]).map(({ environment }) => environment);
  if (environments.length > 1) {
    throw new UserError(`${services[0]} runs in several environments. Name one: ${listText(environments.sort())}.`);
  }
  return releaseOf(dependencies, listed[0], dependencies.clock());
}

function withVersion(fleets: readonly Fleet[], version: string, filter: ScopeFilter): [Listed, ...Listed[]] {
  const all = listedOf(fleets);
  const [first, ...others] = all.filter(({ rollout }) => rollout.version === version);
  if (first) return [first, ...others];
  const known = [...new Set(all.map(({ rollout }) => rollout.version))];
  const where = [filter.service && ` of ${filter.service}`, filter.environment && ` in ${filter.environment}`];
  const advice =
    known.length > 0 ? `Known versions, the newest first: ${listText(known)}.` : "No call there has a harnessVersion.";
  throw new UserError(`No call${where.filter(Boolean).join("")} has come from version ${version}. ${advice}`, 404);
}

async function releaseOf(
  dependencies: ReleaseDependencies,
  { fleet, rollout }: Listed,
  now: number,
  maxAgeMs = 0,
): Promise<Release> {
  const comparisons = Comparisons.of(dependencies);
  const canaries = fleet.rollouts
    .slice(0, fleet.rollouts.indexOf(rollout))
    .filter(({ firstAt, lastAt }) => lastAt >= rollout.firstAt && firstAt >= rollout.firstAt - DAY_MS);
  const outdated: number[] = [];
  async function judge(one: Rollout): Promise<Judgement> {
    const { verdict, isCurrent } = await comparisons.verdict(fleet, one, now, maxAgeMs);
    if (!isCurrent) outdated.push(verdict.judgedAt);
    return verdict.judgement;
  }
  for (const canary of canaries.slice(-MAX_OTHER_CANARIES)) await judge(canary);
  const judgement = await judge(rollout);
  const isCurrent = outdated.length === 0;

  const names = await nameGroups(
    dependencies.store.db,
    judgement.newGroups.map(({ id }) => id),
  );
  const newGroups = judgement.newGroups.flatMap((group) => {
    const { title = "", errorClass = "", firstAt = 0 } = names.get(group.id) ?? {};
    return firstAt >= rollout.firstAt ? [{ ...group, title, errorClass }] : [];
  });
  const harmful = judgement.baselineVersions.filter((version) => fleet.reported.has(version));
  const warning = `${listText(harmful)} was itself found harmful, and what the two have in common does not show.`;
  const latest = [...fleet.hours].findLast(([start, hours]) => start <= now && hours.some((one) => one.toolCalls > 0));
  const callsOf = (hours: Rollout["hours"]): number => sumOf(hours, ({ toolCalls }) => toolCalls);
  const ownLatest = rollout.hours.filter(({ start }) => start === latest?.[0]);
  const isFinal = isCurrent && Math.min(now, latest?.[0] ?? 0) >= rollout.endsAt;
  const isStuck = isFinal && judgement.needs !== null;
  return {
    ...{ service: fleet.service, environment: fleet.environment, version: rollout.version },
    ...judgement,
    needs: isStuck ? null : judgement.needs,
    reasons: [
      ...(isStuck
        ? ["Its rollout ended before a verdict was reached.", ...judgement.reasons.slice(1)]
        : judgement.reasons),
      ...(harmful.length > 0 ? [warning] : []),
    ],
    ...{ firstSeen: iso(rollout.firstAt), lastSeen: iso(rollout.lastAt), isFinal, newGroups },
    asOf: isCurrent ? null : iso(Math.min(...outdated)),
    calls: callsOf(rollout.hours),
    share: callsOf(ownLatest) / Math.max(1, callsOf(latest?.[1] ?? [])),
  };
}
