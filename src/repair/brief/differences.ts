import { z } from "zod";
import { type Condition, minSizeText, type Slice, subjectOf } from "../../model/repair-slice.ts";
import { groupBy } from "../../shared/group-by.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { CallTraits } from "../../store/repair-slices.ts";
import { type DescribedCall, describeCall, testOf } from "./conditions.ts";

/** Hundreds of traits are compared, so the two intervals that must not meet are wide ones. */
const Z = 2.5;
/** A smaller gap in share may be real, but is no help in reproducing the fault. */
const MIN_GAP = 0.25;
const MAX_SHOWN = 6;
const MAX_CONDITIONS = 4;
const MAX_VALUES = 5;
/** A condition that this share of the failures meet may be what the fault needs, however common it is. */
const NEARLY_ALL = 0.9;
/** Laxer than `Z`: a needless condition only narrows what is counted, while a missing one verifies what is not fixed. */
const MAX_CHANCE_OF_SHARING = 0.02;

const shareSchema = z.object({ count: z.number(), of: z.number() });
type Share = z.infer<typeof shareSchema>;

export const differenceSchema = z.object({
  subject: z.string().describe("Such as arguments.edits[].line, labels.os or model"),
  trait: z.string().describe("Such as: is absent, is null, has 1,000 or more characters"),
  failing: shareSchema,
  succeeding: shareSchema,
});
export type Difference = z.infer<typeof differenceSchema>;

interface Contrast {
  condition: Condition;
  failing: Share;
  succeeding: Share;
}

const gapOf = ({ failing, succeeding }: Contrast): number =>
  failing.count / failing.of - succeeding.count / succeeding.of;

function isClear({ failing, succeeding }: Contrast): boolean {
  return wilsonInterval(failing.count, failing.of, Z).low > wilsonInterval(succeeding.count, succeeding.of, Z).high;
}

const isLarge = (contrast: Contrast): boolean => gapOf(contrast) >= MIN_GAP && isClear(contrast);

function isSharedByFailures(contrast: Contrast): boolean {
  const { failing, succeeding } = contrast;
  if (failing.count >= NEARLY_ALL * failing.of && isClear(contrast)) return true;
  // The chance that a random draw from both sides would have given only calls that meet it.
  let chance = 1;
  for (let n = 0; n < failing.of; n++) chance *= (failing.of + succeeding.count - n) / (failing.of + succeeding.of - n);
  return failing.count === failing.of && chance < MAX_CHANCE_OF_SHARING;
}

/** Every condition that is worth testing, the largest gap first. */
function contrastsBetween(failing: readonly DescribedCall[], succeeding: readonly DescribedCall[]): Contrast[] {
  // Some harnesses send the arguments of failed calls only. That is no trait of the fault.
  const [failingShapes, succeedingShapes] = [failing, succeeding].map((calls) => calls.filter((one) => one.hasShape));
  function contrastOf(condition: Condition): Contrast {
    const meets = testOf(condition);
    const shareOf = (calls: readonly DescribedCall[] = []): Share => ({
      count: calls.filter(meets).length,
      of: calls.length,
    });
    return condition.field === "arguments" || condition.field === "program"
      ? { condition, failing: shareOf(failingShapes), succeeding: shareOf(succeedingShapes) }
      : { condition, failing: shareOf(failing), succeeding: shareOf(succeeding) };
  }
  const repeatedIn = (calls: readonly DescribedCall[]): Condition[] =>
    groupBy(
      calls.flatMap(({ conditions }) => [...conditions]),
      ([key]) => key,
    ).flatMap((own) => (own.length > 1 ? [own[0][1]] : []));
  const absences = repeatedIn(succeeding).flatMap((one): Condition[] =>
    one.field === "arguments" && one.test === "given" ? [{ ...one, test: "absent" }] : [],
  );
  const simple = [...repeatedIn(failing), ...absences].map(contrastOf);
  // A fault of both win32 and cygwin.
  const values = simple.filter(isClear).flatMap(({ condition }) => (condition.field === "arguments" ? [] : condition));
  const unions = groupBy(values, subjectOf)
    .filter((own) => own.length > 1 && own.length <= MAX_VALUES)
    .map((own) => contrastOf({ field: own[0].field, anyOf: own.flatMap(({ anyOf }) => anyOf) }));
  return [...simple, ...unions]
    .filter((one) => one.failing.count > 1 && gapOf(one) > 0)
    .sort((a, b) => gapOf(b) - gapOf(a));
}

/** When a whole object differs, its fields say nothing more. */
function isCoveredBy(kept: Slice, condition: Condition): boolean {
  const subject = `${subjectOf(condition)}.`;
  return kept.some((other) => [".", "["].some((next) => subject.startsWith(subjectOf(other) + next)));
}

function traitOf(condition: Condition): string {
  if (condition.field !== "arguments") return `is ${condition.anyOf.map(({ value }) => value).join(" or ")}`;
  const { test, type } = condition;
  if (test === "minSize") return `has ${minSizeText(condition)}`;
  return test === "type" ? `has the type ${type}` : `is ${test}`;
}

/** What failing calls have far more often than those that succeed, the largest first. Give one call a session. */
export function differencesBetween(failing: readonly CallTraits[], succeeding: readonly CallTraits[]): Difference[] {
  const kept: Contrast[] = [];
  for (const contrast of contrastsBetween(failing.map(describeCall), succeeding.map(describeCall)).filter(isLarge)) {
    const conditions = kept.map(({ condition }) => condition);
    if (!isCoveredBy(conditions, contrast.condition)) kept.push(contrast);
  }
  return kept
    .slice(0, MAX_SHOWN)
    .map(({ condition, ...shares }) => ({ subject: subjectOf(condition), trait: traitOf(condition), ...shares }));
}

export interface Sample {
  failing: readonly CallTraits[];
  /** On any version. */
  succeeding: readonly CallTraits[];
  succeedingOnFailingVersions: readonly CallTraits[];
}

/**
 * Where the fault lives. Calls are compared within the versions that failed, or a label that changes with each release
 * would be awaited for ever. Conditions that go together are all kept: any may be the cause.
 */
export function findSlice({ failing, succeeding, succeedingOnFailingVersions }: Sample): Condition[] {
  let [hit, others] = [failing.map(describeCall), succeedingOnFailingVersions.map(describeCall)];
  const versions = new Set(failing.map(({ harnessVersion }) => harnessVersion));
  const onOtherVersions = succeeding.filter(({ harnessVersion }) => !versions.has(harnessVersion)).map(describeCall);
  // A release that ran only on Windows cannot show that its bug does not need Windows.
  const ofRollout = contrastsBetween(hit, onOtherVersions).filter(
    (one) => one.condition.field !== "arguments" && one.succeeding.count > 0 && isLarge(one) && isSharedByFailures(one),
  );
  const slice: Condition[] = [];
  // Each round looks again inside the slice, for a fault that needs two things at once.
  for (let size = -1; slice.length > size; ) {
    size = slice.length;
    const telling = contrastsBetween(hit, others).filter((one) => isLarge(one) || isSharedByFailures(one));
    for (const { condition } of [...telling, ...ofRollout]) {
      if (condition.field === "harnessVersion" || isCoveredBy(slice, condition)) continue;
      const meets = testOf(condition);
      const left = hit.filter(meets);
      if (slice.length === MAX_CONDITIONS || (slice.length > 0 && left.length < NEARLY_ALL * hit.length)) continue;
      slice.push(condition);
      [hit, others] = [left, others.filter(meets)];
    }
  }
  return slice;
}
