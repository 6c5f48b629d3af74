import type { Config } from "../config/config.ts";
import { cursor } from "../repair/agents/cursor.ts";
import { defaultsOf, loadTracker, projectsOf } from "../repair/trackers/trackers.ts";
import type { Clock } from "../shared/time.ts";
import { destinationsOf } from "./destinations.ts";
import { describeFailure, SetupError } from "./outbox/send-errors.ts";
import { setupGaps } from "./setup-gaps.ts";
import { testAppToken } from "./slack/socket-mode.ts";

export interface Trial {
  destination: string;
  ok: boolean;
  detail: string;
  mend: string | null;
}

type Attempt = [destination: string, run: () => Promise<string>];

function attemptsOf(config: Config, clock: Clock): Attempt[] {
  const { notify, repair } = config;
  const attempts = destinationsOf(notify).map(
    (destination): Attempt => [destination.name, () => destination.test(clock())],
  );
  const projects = [defaultsOf(repair), ...notify.routes].flatMap((place) => projectsOf(place, repair));
  for (const { tracker, project } of new Map(projects.map((one) => [JSON.stringify(one), one])).values()) {
    attempts.push([tracker, async () => (await loadTracker(tracker, repair)).test(project)]);
  }
  const { appToken } = notify.slack;
  if (appToken) attempts.push(["slack", () => testAppToken(notify.slack, appToken)]);
  if (repair.agent.provider === "cursor") attempts.push(["agent", () => cursor(repair, clock).test()]);
  return attempts;
}

/** Tries every destination, or those that are named. It goes past the outbox, since it is there to show the answer. */
export async function tryDestinations(config: Config, names: readonly string[], clock: Clock): Promise<Trial[]> {
  const isAsked = (name: string): boolean => names.length === 0 || names.includes(name);
  const tried = await Promise.all(
    attemptsOf(config, clock)
      .filter(([name]) => isAsked(name))
      .map(async ([destination, run]): Promise<Trial> => {
        try {
          return { destination, ok: true, detail: await run(), mend: null };
        } catch (failure) {
          return {
            destination,
            ok: false,
            detail: describeFailure(failure),
            mend: failure instanceof SetupError ? failure.mend : null,
          };
        }
      }),
  );
  const gaps = setupGaps(config).filter(({ destination }) => isAsked(destination));
  const trials = [
    ...tried,
    ...gaps.map(({ destination, error, mend }) => ({ destination, ok: false, detail: error, mend })),
  ];
  const unknown = names.filter((name) => !trials.some(({ destination }) => destination === name));
  return [
    ...trials,
    ...unknown.map((destination) => ({ destination, ok: false, detail: "it is not set up", mend: null })),
  ];
}
