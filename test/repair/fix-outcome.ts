import type { Condition } from "../../src/model/repair-slice.ts";
import { assessFix, type Criteria } from "../../src/repair/verify/assess-fix.ts";
import { exposureOf } from "../../src/repair/verify/exposure.ts";
import { callsThatMayHoldFix, withDisproved } from "../../src/repair/verify/versions.ts";
import { cell, type TestCell } from "./cells.ts";

export const WINDOWS: Condition[] = [{ field: "labels", anyOf: [{ dimension: "os", value: "win32" }] }];

export interface Traffic {
  slice?: Condition[];
  episode?: TestCell[];
  usual?: TestCell[];
  /** Versions that came out before the close, as attempts at a fix. */
  attempts?: TestCell[];
  disproved?: string[];
  after?: TestCell[];
  /** The part of `after` from when a deploy was due. */
  settled?: TestCell[];
}

/** The pure decisions, put together as `verify` does. */
export function assess(traffic: Traffic, given: Partial<Criteria> = {}) {
  const { slice = [], episode = [cell("1.4.2", 1000, 20)], usual = [], after = [], settled = [] } = traffic;
  const { mustVanish = true, isVerified = false, mayVerify = true } = given;
  const exposure = exposureOf(slice, { episode, usual, untouched: [...usual, ...episode] }, !mustVanish);
  const before = withDisproved([...usual, ...episode, ...(traffic.attempts ?? [])], traffic.disproved ?? []);
  const { versions, awaitsDeploy, canFail } = callsThatMayHoldFix(before, after, isVerified);
  const candidates = (awaitsDeploy ? settled : after).filter(({ version }) => versions?.has(version) ?? true);
  const earlierVersions = new Set(before.map(({ version }) => version).filter(Boolean));
  const criteria = { mustVanish, isVerified, mayVerify, canFail, earlierVersions };
  return assessFix(candidates, { ...exposure, measuredOnCalls: 0 }, criteria);
}
