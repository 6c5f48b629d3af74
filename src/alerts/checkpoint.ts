import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { inBatches } from "../shared/batches.ts";

/** Raise it when the detectors' state changes shape. An older checkpoint is then made again from the stored calls. */
const STATE_VERSION = 4;
/** A larger Map is written apart, in pieces, so that no text holds all of a large state. */
const MAX_INLINE_ENTRIES = 16;
const ENTRIES_PER_PIECE = 500;

const checkpointSchema = z.object({
  version: z.number(),
  cursor: z.number(),
  /** How many calls went into it. */
  calls: z.number(),
  series: z.number().default(0),
  /** Pieces of gzipped JSON in base64, with spaces between. Empty while nothing has been evaluated. */
  state: z.string(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

export const CHECKPOINT_ID = "detectors";
export const CHECKPOINT: RecordKind<Checkpoint> = {
  name: "detector_state",
  schema: checkpointSchema,
  id: () => CHECKPOINT_ID,
};

export function newCheckpoint(cursor: number, learned = { calls: 0, series: 0, state: "" }): Checkpoint {
  return { version: STATE_VERSION, cursor, ...learned };
}

export const isUsable = (checkpoint: Checkpoint): boolean => checkpoint.version === STATE_VERSION;

type Entries = [unknown, unknown][];

/** Plain data and Maps as text. The first piece is the whole, and each later one some entries of a numbered Map. */
export function encodeState(state: unknown): string {
  const apart: Map<unknown, unknown>[] = [];
  function withoutMaps(_: string, value: unknown): unknown {
    if (!(value instanceof Map)) return value;
    return { $map: value.size > MAX_INLINE_ENTRIES ? apart.push(value) - 1 : [...value] };
  }
  const pieceOf = (value: unknown): string =>
    gzipSync(JSON.stringify(value, withoutMaps), { level: 1 }).toString("base64");
  const pieces = [pieceOf(state)];
  // Writing one may set more apart.
  for (const [number, map] of apart.entries()) {
    for (const entries of inBatches([...map], ENTRIES_PER_PIECE)) pieces.push(pieceOf([number, entries]));
  }
  return pieces.join(" ");
}

export function decodeState<State>(text: string): State {
  const apart: Map<unknown, unknown>[] = [];
  // In place and afterwards, since a reviver makes parsing several times as slow.
  function withMaps(value: Record<string, unknown>): unknown {
    const { $map } = value;
    if (typeof $map === "number") {
      apart[$map] = new Map();
      return apart[$map];
    }
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const inner = value[key];
      if (typeof inner === "object" && inner !== null) value[key] = withMaps(inner as typeof value);
    }
    return $map ? new Map($map as Entries) : value;
  }
  const read = (piece: string): unknown => withMaps(JSON.parse(gunzipSync(Buffer.from(piece, "base64")).toString()));
  const [first = "", ...rest] = text.split(" ");
  const state = read(first) as State;
  for (const piece of rest) {
    const [number, entries] = read(piece) as [number, Entries];
    for (const [key, value] of entries) apart[number]?.set(key, value);
  }
  return state;
}
