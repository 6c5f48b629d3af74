import type { AlertKind } from "../kind.ts";
import { cacheHitRateDrop } from "./cache-hit-rate-drop.ts";
import { errorRateAnomaly } from "./error-rate-anomaly.ts";
import { experimentHarm } from "./experiment-harm.ts";
import { feedSilent } from "./feed-silent.ts";
import { labelRegression } from "./label-regression.ts";
import { latencyRise } from "./latency-rise.ts";
import { newUnknownGroup } from "./new-unknown-group.ts";
import { objectiveBurn } from "./objective-burn.ts";
import { reasoningDropped } from "./reasoning-dropped.ts";
import { releaseRegression } from "./release-regression.ts";
import { shortResults } from "./short-results.ts";
import { toolSilent } from "./tool-silent.ts";
import { unknownErrorRate } from "./unknown-error-rate.ts";

/** Of alerts that fire in the same minute, the one whose kind is listed first gives the incident its id. */
export const KINDS: readonly AlertKind[] = [
  unknownErrorRate,
  errorRateAnomaly,
  newUnknownGroup,
  latencyRise,
  shortResults,
  toolSilent,
  feedSilent,
  objectiveBurn,
  reasoningDropped,
  cacheHitRateDrop,
  experimentHarm,
  releaseRegression,
  labelRegression,
];

/** Undefined for a stored alert of a kind that this release does not have. */
export const kindNamed = (name: string): AlertKind | undefined => KINDS.find((kind) => kind.name === name);
