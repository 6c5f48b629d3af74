// A body of events, cut between records into pieces that can be read apart.
import { LIMITS } from "../../events/limits.ts";
import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";
import { type SplitState, splitTexts, stateAtStart, type TextSink } from "../json/split-json.ts";

export interface TextPiece {
  bytes: Uint8Array;
  /** Absent in a body that was not cut. */
  state?: SplitState;
  /** How many records of the body come before these. */
  firstIndex: number;
  isLast: boolean;
}

/** In characters. A longer record makes a longer piece. */
const PIECE_LENGTH = 256 * 1024;

const NOT_UTF8 = "The body is not UTF-8 text. Send UTF-8, and gzip only with Content-Encoding: gzip";

const decoder = new TextDecoder();

export const wholeBody = (bytes: Uint8Array): TextPiece => ({ bytes, firstIndex: 0, isLast: true });

export function checkRecordCount(count: number): void {
  if (count <= LIMITS.eventsPerRequest) return;
  throw new UserError(`A request may hold ${formatCount(LIMITS.eventsPerRequest)} events: split this one`, 413);
}

function stateOfBody(text: string): SplitState {
  if (text.slice(0, 8).includes("\0")) throw new UserError(NOT_UTF8);
  return stateAtStart(text);
}

/** Parses nothing, so a body with too many events is refused quickly. */
export function cutBody(body: Uint8Array, pieceLength = PIECE_LENGTH): TextPiece[] {
  const text = decoder.decode(body);
  const pieces: TextPiece[] = [];
  let next = { start: 0, state: stateOfBody(text), firstIndex: 0 };
  let records = 0;
  const count = (): void => checkRecordCount(++records);
  const splitter = splitTexts(next.state, { text: count, fault: count, cutOff: count });
  const cut = (end: number, isLast: boolean): void => {
    const { start, ...position } = next;
    pieces.push({ ...position, bytes: Buffer.from(text.slice(start, end)), isLast });
  };
  for (let end = pieceLength; ; end += pieceLength) {
    splitter.push(text.slice(end - pieceLength, end));
    if (end >= text.length) break;
    const { length, state } = splitter.unfinished();
    if (records > next.firstIndex) cut(end - length, false);
    next = { start: end - length, state, firstIndex: records };
  }
  splitter.end();
  cut(text.length, true);
  return pieces;
}

export function splitPiece({ bytes, state, isLast }: TextPiece, sink: TextSink): void {
  const text = decoder.decode(bytes);
  const splitter = splitTexts(state ?? stateOfBody(text), sink);
  splitter.push(text);
  if (isLast) splitter.end();
}
