import { z } from "zod";
import { formatCount } from "../../shared/format.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { CallTraits } from "../../store/repair-evidence.ts";

/** Hundreds of traits are compared, so the two intervals that must not meet are wide ones. */
const Z = 2.5;
/** A smaller gap in share may be real, but is no help in reproducing the fault. */
const MIN_GAP = 0.25;
const MAX_SHOWN = 6;
const SIZES = [2, 10, 100, 1000, 10_000, 100_000, 1_000_000];

const shareSchema = z.object({ count: z.number(), of: z.number() });
export const differenceSchema = z.object({
  subject: z.string().describe("Such as arguments.edits[].line, labels.os or model"),
  trait: z.string().describe("Such as: is absent, is null, has 1,000 or more characters"),
  failing: shareSchema,
  succeeding: shareSchema,
});
export type Difference = z.infer<typeof differenceSchema>;

type Trait = [subject: string, trait: string];

function sizeTraits(path: string, size: number, unit: string): Trait[] {
  if (size === 0) return [[path, "is empty"]];
  return SIZES.filter((min) => size >= min).map((min) => [path, `has ${formatCount(min)} or more ${unit}`]);
}

/** Reads a shape as intake writes it: `{"path":"string(24)","edits":[{"line":"number"},"+2 more"]}`. */
function shapeTraits(shape: unknown, path: string): Trait[] {
  if (shape === null) return [];
  const typed = (type: string): Trait[] => [
    [path, "is given"],
    [path, `has the type ${type}`],
  ];
  if (Array.isArray(shape)) {
    const length = 1 + Number(/\d+/.exec(`${shape[1] ?? ""}`)?.[0] ?? 0);
    return [...typed("array"), ...sizeTraits(path, length, "items"), ...shapeTraits(shape[0], `${path}[]`)];
  }
  if (typeof shape === "object") {
    return [
      ...typed("object"),
      ...Object.entries(shape).flatMap(([key, inner]) => shapeTraits(inner, `${path}.${key}`)),
    ];
  }
  const [, type, size] = /^(\w+)(?:\((\d+)\))?$/.exec(`${shape}`) ?? [];
  if (!type) return [];
  return [...typed(type), ...(size ? sizeTraits(path, Number(size), type === "string" ? "characters" : "items") : [])];
}

function countTraits(calls: readonly CallTraits[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { model, harnessVersion, program, labels, experiments, argumentShape } of calls) {
    const values = [
      ...Object.entries({ model, harnessVersion, program }),
      ...Object.entries(labels).map(([name, value]) => [`labels.${name}`, value] as const),
      ...Object.entries(experiments).map(([name, value]) => [`experiments.${name}`, value] as const),
    ];
    const traits = [
      ...values.filter(([, value]) => value).map(([subject, value]) => [subject, `is ${value}`]),
      ...shapeTraits(argumentShape, "arguments"),
    ];
    for (const key of new Set(traits.map((trait) => JSON.stringify(trait))))
      counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

const gapOf = ({ failing, succeeding }: Difference): number =>
  failing.count / failing.of - succeeding.count / succeeding.of;

function isClear({ failing, succeeding }: Difference): boolean {
  return wilsonInterval(failing.count, failing.of, Z).low > wilsonInterval(succeeding.count, succeeding.of, Z).high;
}

/** What failing calls have far more often than those that succeed, the largest first. Give one call a session. */
export function differencesBetween(failing: readonly CallTraits[], succeeding: readonly CallTraits[]): Difference[] {
  const [inFailing, inSucceeding] = [countTraits(failing), countTraits(succeeding)];
  const candidates = [...new Set([...inFailing.keys(), ...inSucceeding.keys()])].flatMap((key): Difference[] => {
    const [subject, trait] = JSON.parse(key) as Trait;
    const [some, others] = [inFailing.get(key) ?? 0, inSucceeding.get(key) ?? 0];
    const difference = (name: string, count: number, otherCount: number): Difference => ({
      subject,
      trait: name,
      failing: { count, of: failing.length },
      succeeding: { count: otherCount, of: succeeding.length },
    });
    const absent =
      trait === "is given" ? [difference("is absent", failing.length - some, succeeding.length - others)] : [];
    return [difference(trait, some, others), ...absent];
  });
  const kept: Difference[] = [];
  for (const difference of candidates
    .filter((one) => gapOf(one) >= MIN_GAP && isClear(one))
    .sort((a, b) => gapOf(b) - gapOf(a))) {
    // When a whole object differs, its fields say nothing more.
    const isCovered = kept.some(({ subject }) =>
      [".", "["].some((next) => `${difference.subject}.`.startsWith(subject + next)),
    );
    if (!isCovered) kept.push(difference);
  }
  return kept.slice(0, MAX_SHOWN);
}
