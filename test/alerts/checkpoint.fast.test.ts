import { expect, test } from "vitest";
import { decodeState, encodeState } from "../../src/alerts/checkpoint.ts";
import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import { newEngineState, openProblems, settle } from "../../src/detect/engine.ts";
import { settingsWith } from "./examples.ts";
import { at, burst, minutesOf } from "./fleet.ts";

test("a checkpoint keeps the released keys of its detectors, and the ids of its open problems", () => {
  const state = newEngineState(at(0));
  const traffic = [
    { service: "default", environment: "default", minutes: minutesOf(burst({ sessions: 4, failing: 1 })) },
  ];
  settle(state, { to: at(0.1), traffic, kinds: MINUTE_KINDS, settings: settingsWith(), downtime: [] });
  const restored = decodeState(encodeState(state));

  const [{ detectors }] = restored.scopes.values();
  for (const key of ["unknownRate", "errorRate", "newGroup", "latency", "toolSilence", "feedSilence", "objective"]) {
    expect(Object.keys(detectors.get(key))).toEqual(["learned", "watched"]);
  }
  expect(openProblems(restored, MINUTE_KINDS)).toMatchObject([{ kind: "unknown_error_rate", id: "134b1ff840244f5b" }]);
});
