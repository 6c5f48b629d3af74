import { gammaln } from "simple-statistics";
import type { Finding, Suspect } from "../model/alert.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { listDeploys } from "../store/deploys.ts";
import type { CallFilter } from "../store/model-call-sql.ts";
import { type Check, type SessionSlice, sliceSessions } from "../store/model-call-trends.ts";

/** A suspect has to hold most of the harm, and not merely more than its share. */
const LEAST_SHARE_OF_HARM = 0.7;
/** A new version is the usual cause, so it needs less proof than one of many labels. */
const CHANCE_FOR_VERSION = 0.1;
const CHANCE_FOR_OTHERS = 0.05;
const MOST_SUSPECTS = 3;

const logChoose = (n: number, k: number): number => gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1);

/** Fisher's exact test: the chance that a slice of this size holds this many of the harmed sessions, or more. */
function chanceOf(slice: SessionSlice, all: SessionSlice): number {
  let chance = 0;
  for (let harmed = slice.harmed; harmed <= Math.min(slice.sessions, all.harmed); harmed++) {
    const ways = logChoose(all.harmed, harmed) + logChoose(all.sessions - all.harmed, slice.sessions - harmed);
    chance += Math.exp(ways - logChoose(all.sessions, slice.sessions));
  }
  return chance;
}

/** The versions, labels and variants in which the harmed sessions gather, the surest first. */
export function suspectsAmong(slices: readonly SessionSlice[]): Suspect[] {
  const all = slices.find(({ dimension }) => dimension === "");
  if (!all) return [];
  const tried = slices.filter(({ value, harmed }) => value !== "" && harmed >= LEAST_SHARE_OF_HARM * all.harmed);
  const limitFor = ({ dimension }: SessionSlice): number =>
    dimension === "harnessVersion" ? CHANCE_FOR_VERSION : CHANCE_FOR_OTHERS / slices.length;
  return tried
    .map((slice) => ({ ...slice, doubt: chanceOf(slice, all) / limitFor(slice) }))
    .filter(({ doubt }) => doubt <= 1)
    .sort((a, b) => a.doubt - b.doubt)
    .slice(0, MOST_SUSPECTS)
    .map(({ dimension, value }) => ({ dimension, value }));
}

/** Who is to blame for a problem that began at `filter.from`, and the words for it. */
export async function blame(
  db: Database,
  check: Check,
  filter: CallFilter,
): Promise<Pick<Finding, "suspects" | "deploy"> & { words: string }> {
  // After a full rollout, only the time before it shows the sessions that were sound.
  const from = Math.max(0, filter.from - DAY_MS);
  const suspects = suspectsAmong(await sliceSessions(db, check, { ...filter, from }));
  const version = suspects.find(({ dimension }) => dimension === "harnessVersion")?.value;
  const { service, environment } = filter;
  const deploys = await listDeploys(db, { service, environment, from, to: filter.to }, { limit: 100, offset: 0 });
  const isJustBefore = (time: number): boolean => time <= filter.from && time > filter.from - HOUR_MS;
  const deploy = deploys.find((each) =>
    version ? each.harnessVersion === version : isJustBefore(Date.parse(each.time)),
  );
  const named = suspects.map(({ dimension, value }) =>
    dimension === "harnessVersion" ? `harness ${value}` : `${dimension}=${value}`,
  );
  return {
    suspects,
    deploy: deploy ? { time: deploy.time, harnessVersion: deploy.harnessVersion } : null,
    words: named.length > 0 ? `Mostly on ${named.join(" and ")}.` : "",
  };
}
