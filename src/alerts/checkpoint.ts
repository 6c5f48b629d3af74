import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { EngineState } from "../detect/engine.ts";
import type { RecordKind } from "../model/record-kind.ts";

/** Raise it when the detectors' state changes shape. An older checkpoint is then made again from the stored calls. */
const STATE_VERSION = 3;

const checkpointSchema = z.object({
  version: z.number(),
  cursor: z.number(),
  /** How many calls went into it. */
  calls: z.number(),
  /** Gzipped JSON, in base64. */
  state: z.string(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

export const CHECKPOINT_ID = "detectors";
export const CHECKPOINT: RecordKind<Checkpoint> = {
  name: "detector_state",
  schema: checkpointSchema,
  id: () => CHECKPOINT_ID,
};

export function toCheckpoint(state: EngineState, calls: number): Checkpoint {
  const json = JSON.stringify(state, (_, value) => (value instanceof Map ? { $map: [...value] } : value));
  return {
    version: STATE_VERSION,
    cursor: state.cursor,
    calls,
    state: gzipSync(json, { level: 1 }).toString("base64"),
  };
}

export const isUsable = (checkpoint: Checkpoint): boolean => checkpoint.version === STATE_VERSION;

export function fromCheckpoint({ state }: Checkpoint): EngineState {
  const json = gunzipSync(Buffer.from(state, "base64")).toString();
  return JSON.parse(json, (_, value) => (value?.$map ? new Map(value.$map) : value));
}
