import type { DigestedCall } from "../model/reasoning.ts";
import type { LossKind, Mark } from "../sdk/exchange/digests.ts";
import { type History, isSameCall, type SessionIndex } from "./session-index.ts";

/** A step as a later request replays it. */
export interface Replay extends History {
  producer: DigestedCall;
  /** The positions in the request of every run of the model's marks that holds one of the step's tool calls. */
  span: readonly number[];
}

/** The reasoning in a response that has to come back with its tool calls. */
export function owedMarks({ digests: { produced } }: DigestedCall): Mark[] {
  const live = produced.slice(produced.findLastIndex(({ kind }) => kind === "compaction") + 1);
  // Of Gemini's signatures, only the one on a step's first call is checked.
  const signature = live.find(({ attached }, index) => attached && live[index + 1]?.kind === "call");
  return live.filter((mark) => mark.kind === "reasoning" && (!mark.attached || mark === signature));
}

/** How the step's reasoning was damaged, if it was. */
export function compareStep(replay: Replay, index: SessionIndex): LossKind | undefined {
  const positions = locate(replay, index);
  const owed = owedMarks(replay.producer);
  const damages = owed.map((mark) => {
    const position = positions.get(mark);
    const returned = position === undefined ? undefined : replay.marks[position];
    return returned ? compareContent(mark, returned, replay.producer, index) : "dropped";
  });
  return damages.find(Boolean) ?? (owed.some((mark) => hasMoved(mark, positions, replay)) ? "reordered" : undefined);
}

type Likeness = (produced: Mark, sent: Mark, position: number) => boolean;

const same =
  (field: "item" | "payload" | "text"): Likeness =>
  (produced, sent) =>
    produced[field] !== undefined && produced[field] === sent[field];

/** Where each mark of the response is in the request. The surest likenesses are tried first. */
function locate({ producer, marks, reasoningAt, span }: Replay, index: SessionIndex): Map<Mark, number> {
  const { produced } = producer.digests;
  const owed = owedMarks(producer);
  const positions = new Map<Mark, number>();
  const taken = new Set<number>();
  function match(wanted: readonly Mark[], within: (mark: Mark) => readonly number[], isLike: Likeness): void {
    for (const mark of wanted) {
      if (positions.has(mark)) continue;
      for (const position of within(mark)) {
        const sent = marks[position];
        if (taken.has(position) || sent?.kind !== mark.kind || !isLike(mark, sent, position)) continue;
        positions.set(mark, position);
        taken.add(position);
        break;
      }
    }
  }
  const inStep = (): readonly number[] => span;
  const anywhere = ({ item, payload, text }: Mark): number[] =>
    [item, payload, text].flatMap((digest) => reasoningAt.get(digest ?? "") ?? []);
  match(produced, inStep, isSameCall);
  for (const field of ["item", "payload", "text"] as const) match(produced, inStep, same(field));
  if (owed.every((mark) => positions.has(mark))) return positions;
  match(owed, anywhere, same("item"));
  match(owed, anywhere, same("payload"));
  // Two steps can think the same words, and then the other's copy says nothing of this one's.
  const unique = owed.filter(({ text }) => index.find("text", text).length === 1);
  match(unique, anywhere, same("text"));
  match(owed, inStep, (mark, sent, position) => {
    if (mark.attached) return sent.attached === true && callAfter(mark, produced, positions) === position + 1;
    return !sent.attached && !(mark.item && sent.item);
  });
  return positions;
}

/** The position in the request of the call that a signature was on. */
function callAfter(signature: Mark, produced: readonly Mark[], positions: Map<Mark, number>): number | undefined {
  const call = produced[produced.indexOf(signature) + 1];
  return call && positions.get(call);
}

function compareContent(mark: Mark, sent: Mark, { digests }: DigestedCall, index: SessionIndex): LossKind | undefined {
  if (digests.stored && sent.item && !sent.payload) return undefined;
  if (mark.payload ? !sent.payload : !(mark.text && sent.text)) return "stripped";
  if (mark.payload && mark.payload !== sent.payload) {
    // OpenAI encrypts an item anew for each copy in a stream. Another item's payload is no such copy.
    const isAnotherCopy =
      digests.api === "openai-responses" && mark.size === sent.size && index.find("payload", sent.payload).length === 0;
    return isAnotherCopy ? undefined : "altered";
  }
  // Text put into a block that came without any is ignored.
  return mark.text && mark.text !== sent.text ? "altered" : undefined;
}

function hasMoved(mark: Mark, positions: Map<Mark, number>, { producer, span }: Replay): boolean {
  const { produced, api } = producer.digests;
  const position = positions.get(mark) ?? -1;
  if (!span.includes(position)) return true;
  if (mark.attached) return (callAfter(mark, produced, positions) ?? position + 1) !== position + 1;
  const order = produced.indexOf(mark);
  return produced.some((other, otherOrder) => {
    const otherPosition = positions.get(other);
    // A chat message's reasoning and its text are two fields, with no order between them.
    if (otherPosition === undefined || (api === "chat-completions" && other.kind === "text")) return false;
    return otherOrder < order !== otherPosition < position;
  });
}
