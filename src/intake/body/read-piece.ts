import type { Event } from "../../events/event.ts";
import { LIMITS } from "../../events/limits.ts";
import { stableId } from "../../shared/digest.ts";
import { formatCount } from "../../shared/format.ts";
import { iso } from "../../shared/time.ts";
import { type AddEvent, STATED_CERTAINTY } from "../draft/drafter.ts";
import { partsExceed } from "../json/brackets.ts";
import { type Place, parseRecord, type RecordSink } from "../json/split-json.ts";
import { parseEvent } from "../parse-event.ts";
import { withoutLargeFields } from "./large-fields.ts";
import { splitPiece, type TextPiece } from "./pieces.ts";

export interface Rejection {
  /** From 1: the line of JSON Lines, or the place in an array. */
  line: number;
  reason: string;
}

/** Events that were put together from telemetry, and are yet to be validated. */
export interface ValuePiece {
  values: readonly { event: unknown; certainty: number }[];
  /** How many records of the request come before these. */
  firstIndex: number;
}

export type Piece = TextPiece | ValuePiece;

/** Kafka delivers again after a crash, so an id or time that is filled in must come out the same each time. */
export interface MessageOrigin {
  /** Names the message. */
  name: readonly (string | number)[];
  /** 0 when it has none. */
  timestamp: number;
}

/** Which records of a piece to read. At least one is read, however long that takes. */
export interface Slice {
  skip: number;
  maxRecords?: number | undefined;
  maxMs?: number | undefined;
  /** Rejects them unread, for this reason. */
  rejectAs?: string | undefined;
}

export interface Reading {
  /** The line of each record that was read. */
  lines: number[];
  rejected: Rejection[];
  /** What was ignored or assumed in events that were accepted: each reason once, at its first line. */
  warnings: Rejection[];
  /** How many of the rejected are not JSON. */
  brokenLines: number;
  /** Whether the piece has no more records. */
  isDone: boolean;
}

export const MAX_WARNINGS = 20;
const TOO_MANY_PARTS = `more than ${formatCount(LIMITS.partsPerEvent)} brackets and commas`;

/** Parses and validates records, and hands each event on at once. A bad record is rejected alone. */
export function readPiece(piece: Piece, slice: Slice, now: number, add: AddEvent, origin?: MessageOrigin): Reading {
  const { skip, maxRecords, maxMs, rejectAs } = slice;
  const reading: Reading = { lines: [], rejected: [], warnings: [], brokenLines: 0, isDone: true };
  const { lines, rejected, warnings } = reading;
  const endsAt = maxMs === undefined ? undefined : performance.now() + maxMs;
  let passed = 0;

  /** Whether the next record is to be read. */
  function takes(line: number): boolean {
    if (passed++ < skip || !reading.isDone) return false;
    const isLate = endsAt !== undefined && lines.length > 0 && performance.now() >= endsAt;
    reading.isDone = !isLate && lines.length !== maxRecords;
    if (!reading.isDone) return false;
    lines.push(line);
    if (rejectAs !== undefined) rejected.push({ line, reason: rejectAs });
    return rejectAs === undefined;
  }

  function validate(value: unknown, line: number, certainty: number): void {
    const parsed = parseEvent(value, now);
    const index = piece.firstIndex + passed - 1;
    if (parsed.event) add(origin ? identified(parsed.event, index, origin) : parsed.event, index, certainty);
    else rejected.push({ line, reason: parsed.reason });
    if (parsed.warnings) warn(parsed.warnings, line);
  }

  function warn(reasons: readonly string[], line: number): void {
    if (warnings.length >= MAX_WARNINGS) return;
    for (const reason of reasons) {
      if (!warnings.some((known) => known.reason === reason)) warnings.push({ line, reason });
    }
  }

  if ("values" in piece) {
    for (const [place, { event, certainty }] of piece.values.entries()) {
      const line = piece.firstIndex + place + 1;
      if (takes(line)) validate(event, line, certainty);
    }
    return reading;
  }

  function broken(reason: string, place: Place): void {
    rejected.push({ line: lineOf(place), reason });
    reading.brokenLines++;
  }
  function fault(reason: string, place: Place): void {
    if (takes(lineOf(place))) broken(reason, place);
  }
  const parsed: RecordSink = {
    record: (value, place) => validate(value, lineOf(place), STATED_CERTAINTY),
    fault: broken,
    cutOff: broken,
  };
  function text(record: string, place: Place, isLast: boolean): void {
    if (!takes(lineOf(place))) return;
    if (partsExceed(record, LIMITS.partsPerEvent)) tooLarge(record, place, isLast);
    else parseRecord(record, place, isLast, parsed);
  }
  function tooLarge(record: string, place: Place, isLast: boolean): void {
    const { json, fields } = withoutLargeFields(record);
    if (partsExceed(json, LIMITS.partsPerEvent)) broken(TOO_MANY_PARTS, place);
    else {
      const reasons = fields.map((field) => `${field}: left out, since the event has ${TOO_MANY_PARTS}`);
      warn(reasons, lineOf(place));
      parseRecord(json, place, isLast, parsed);
    }
  }
  splitPiece(piece, { text, fault, cutOff: fault });
  return reading;
}

const lineOf = ({ line, entry }: Place): number => entry ?? line;

function identified(event: Event, index: number, { name, timestamp }: MessageOrigin): Event {
  if (event.id !== undefined && event.time !== undefined) return event;
  const id = event.id ?? stableId(...name, index);
  return { ...event, id, ...(event.time === undefined && timestamp > 0 && { time: iso(timestamp) }) };
}
