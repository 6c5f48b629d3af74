import { ALERT, type Finding, type FindingSource } from "../model/alert.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import { MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { type Exposure, listExposures } from "../store/insights/exposure.ts";
import { storedExperiments } from "./experiments/experiments.ts";
import { findHarm, HARM_KIND, type Harm, STOPPED_AFTER_MS } from "./experiments/harm.ts";
import { dueLook, type Look } from "./experiments/looks.ts";
import type { InsightSource } from "./insight-source.ts";
import { settingsOf } from "./settings.ts";

const STEP_MS = 5 * MINUTE_MS;
const NAMES_PER_QUERY = 1000;

export function insightFindingSources(source: InsightSource): FindingSource[] {
  return [new HarmSource(source)];
}

interface Watch extends Exposure {
  key: string;
  look: Look;
}

const keyOf = ({ service, environment, name }: Omit<Exposure, "steps">): string =>
  JSON.stringify([service, environment, name]);

class HarmSource implements FindingSource {
  readonly kinds = [HARM_KIND];
  readonly everyMs = STEP_MS;
  readonly #source: InsightSource;
  /** A history does not change while it is gone through, so it is read once. */
  #history: Exposure[] | undefined;
  #latest = new Map<string, { look: Look; harms: Harm[] }>();
  #open: readonly Finding[] | undefined;

  constructor(source: InsightSource) {
    this.#source = source;
  }

  async span(): Promise<TimeRange | undefined> {
    this.#history = await listExposures(this.#source.store.db, STEP_MS);
    const starts = this.#history.flatMap(({ steps }) => [steps[0]?.[0] ?? [], steps.at(-1)?.[0] ?? []].flat());
    starts.sort((a, b) => a - b);
    return starts[0] === undefined ? undefined : { from: starts[0], to: (starts.at(-1) ?? 0) + STEP_MS - 1 };
  }

  async findings(now: number): Promise<Harm[]> {
    const { db, records } = this.#source.store;
    this.#open ??= await records.list(ALERT, { activeOnly: true, where: { kind: HARM_KIND } });
    const watches = (this.#history ?? (await listExposures(db, STEP_MS))).flatMap((found) => this.#watch(found, now));
    const due = watches.filter(({ key, look }) => {
      const last = this.#latest.get(key)?.look;
      return !last || look.step > last.step || (look.step === last.step && look.events !== last.events);
    });
    for (const group of groupBy(due, ({ service, environment, look }) => [service, environment, look.step])) {
      const [{ service, environment, look }] = group;
      const names = group.length <= NAMES_PER_QUERY ? group.map(({ name }) => name) : undefined;
      const filter = { from: 0, to: Math.min(now, look.step + STEP_MS), service, environment, names };
      const stored = await storedExperiments(this.#source, filter);
      const isOpen = (subject: string): boolean =>
        !!this.#open?.some(
          (open) => open.subject === subject && open.service === service && open.environment === environment,
        );
      for (const watch of group) {
        const experiment = stored.find(({ name }) => name === watch.name);
        const harms = experiment ? findHarm(experiment, settingsOf(this.#source.config, watch.name), isOpen) : [];
        this.#latest.set(watch.key, { look: watch.look, harms });
      }
    }
    const standing = watches.flatMap(({ key }) => this.#latest.get(key)?.harms ?? []);
    this.#open = standing;
    return standing;
  }

  #watch(exposure: Exposure, now: number): Watch[] {
    const { name, steps } = exposure;
    const latest = steps.findLast(([start]) => start < now);
    if (!latest || now - latest[0] >= STOPPED_AFTER_MS || !settingsOf(this.#source.config, name).alertOnHarm) return [];
    // Traffic that has paused or ended will bring no further look, so it gets one as it stands.
    const hasEnded = latest === steps.at(-1) && (this.#history !== undefined || now - latest[0] >= 2 * STEP_MS);
    const look = hasEnded ? { step: latest[0], events: sumOf(steps, ([, events]) => events) } : dueLook(steps, now);
    return look ? [{ ...exposure, key: keyOf(exposure), look }] : [];
  }
}
