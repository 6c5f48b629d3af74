import { FORGOTTEN_AFTER_MS, type Minute, type MinuteDetector } from "../../detect/detector.ts";
import { evidenceOfRise } from "../../detect/evidence.ts";
import {
  advanceOnsets,
  bunchingOf,
  newObservation,
  type Observation,
  type Onset,
  strongestOnset,
} from "../../detect/onset.ts";
import { newProblem } from "../../detect/problem.ts";
import { type Recovering, trackRecovery } from "../../detect/recovery.ts";
import { settingsForTool } from "../../detect/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { formatPercent } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind } from "../kind.ts";
import { symptomText } from "../wording.ts";

/** Multiples of the threshold that are looked for. The first finds, in time, any rate over 1.1 times it. */
const FACTORS = [1.2, 3, 15];
/** A tool just under its threshold is wrongly said to be over it about once in 10,000 of its failures. */
const EVIDENCE = 7;
/** An alert ends when the rate is more like half the threshold than one and a half times it. */
const BACK = { share: 0.5, factor: 3 };

interface Current {
  onsets: Map<string, Onset[]>;
  open: Recovering[];
}

const detector: MinuteDetector<null, Current> = {
  checkpointKey: "unknownRate",
  runsProvisionally: true,
  start: () => ({ learned: null, current: { onsets: new Map(), open: [] } }),
  step(_learned, { onsets, open }, minute, { settings }) {
    const end = minute.start + MINUTE_MS;
    if (end % HOUR_MS === 0) {
      for (const [tool, own] of onsets)
        if (own.every(({ since }) => end - since > FORGOTTEN_AFTER_MS)) onsets.delete(tool);
    }
    const tools = observeTools(minute);
    for (const problem of open) {
      const tool = problem.tool ?? "";
      const { calls, failures } = tools.get(tool) ?? newObservation();
      tools.delete(tool);
      problem.usual = settingsForTool(settings, tool).unknownRate;
      const reason = trackRecovery(
        problem,
        { expected: calls * problem.usual * BACK.share, failures },
        BACK.factor,
        end,
      );
      if (reason) problem.end = { time: end, reason };
    }

    for (const [tool, observation] of tools) {
      if (observation.failures.length === 0 && !onsets.has(tool)) continue;
      const threshold = settingsForTool(settings, tool).unknownRate;
      observation.expected = observation.calls * threshold;
      const advanced = advanceOnsets(onsets.get(tool) ?? [], FACTORS, observation, minute.start);
      const { onset, evidence = 0 } = strongestOnset(advanced, evidenceOfRise) ?? {};
      onsets.delete(tool);
      if (onset && evidence >= EVIDENCE) open.push(breach(tool, threshold, onset, end));
      else if (advanced.length > 0) onsets.set(tool, advanced);
    }
  },
};

/** A tool's Unknown rate against a fixed threshold. It needs no history. */
export const unknownErrorRate: AlertKind = {
  name: "unknown_error_rate",
  severity: "critical",
  measure: "failures",
  detector,
  selectCalls: ({ tool }) => ({ tool, failed: { classes: [UNKNOWN] } }),
  describe: (facts) => ({
    model: facts.onlyModel,
    title: `${symptomText(facts, facts.onlyModel)}, over the limit of ${formatPercent(facts.problem.usual)}`,
  }),
  recoveredText: "The rate is back under the limit.",
};

function observeTools({ pairs }: Minute): Map<string, Observation> {
  const tools = new Map<string, Observation>();
  for (const { tool, calls, failures } of pairs) {
    const observation = entryOf(tools, tool, newObservation);
    observation.calls += calls;
    for (const one of failures) if (one.errorClass === UNKNOWN) observation.failures.push(one);
  }
  return tools;
}

function breach(tool: string, threshold: number, onset: Onset, firedAt: number): Recovering {
  return {
    ...newProblem({ tool, errorClass: UNKNOWN, since: onset.since, firedAt, usual: threshold }),
    recovery: 0,
    bunching: bunchingOf(onset),
    lastFailureAt: firedAt,
  };
}
