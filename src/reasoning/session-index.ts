import type { Call, DigestedCall } from "../model/reasoning.ts";
import { extendChain, type Mark } from "../sdk/exchange/digests.ts";
import { entryOf } from "../shared/maps.ts";

/** Some 700 steps. Looking no further back keeps the work on a session in step with its length. */
const MAX_MARKS = 3000;
/** Comparing a step takes the square of its length, so a longer one is taken as never reported. */
const MAX_MARKS_IN_STEP = 500;
/** Retries and subagents that make one same call. Of more than this, the latest are tried. */
const MAX_CANDIDATES = 50;

export interface History {
  marks: Mark[];
  /** False when its start is not known: it is too long, or the event that spelled it out is missing. */
  isWhole: boolean;
  /** The positions of the reasoning marks, by each of their digests. */
  reasoningAt: ReadonlyMap<string, readonly number[]>;
}

type Key = "id" | "place" | "item" | "payload" | "text" | "response" | "conversation" | "history" | "opening";

export const hasDigests = (call: Call): call is DigestedCall => call.digests !== undefined;

/** What is known of a session's calls, which may have come in any order and with gaps. Give them oldest first. */
export class SessionIndex {
  readonly #calls = new Map<string, DigestedCall[]>();
  readonly #links = new Map<string, { mark: Mark; before: string | undefined }>();

  constructor(calls: readonly Call[]) {
    for (const call of calls.filter(hasDigests)) {
      const { base, sent, produced, response, conversation, prefix } = call.digests;
      let before = base;
      for (const mark of sent) {
        const chain = extendChain(before, mark);
        this.#links.set(chain, { mark, before });
        before = chain;
      }
      for (const mark of produced.length > MAX_MARKS_IN_STEP ? [] : produced) {
        for (const key of ["id", "place", "item", "payload", "text"] as const) this.#add(key, mark[key], call);
      }
      this.#add("response", response, call);
      this.#add("conversation", conversation, call);
      this.#add("history", prefix.history, call);
      this.#add("opening", prefix.opening, call);
    }
  }

  /** The calls that produced a mark with this digest, or that have it themselves. Oldest first. */
  find(key: Key, digest: string | undefined): readonly DigestedCall[] {
    return (digest && this.#calls.get(`${key} ${digest}`)) || [];
  }

  /** The marks of the call's request, with each reference to a stored item in the form of that item. */
  historyOf({ digests }: DigestedCall): History {
    const backwards = digests.sent.slice(-MAX_MARKS).reverse();
    let link = this.#links.get(digests.base ?? "");
    let isWhole = digests.base === undefined && digests.sent.length <= MAX_MARKS;
    while (link && backwards.length < MAX_MARKS) {
      backwards.push(link.mark);
      isWhole = link.before === undefined;
      link = this.#links.get(link.before ?? "");
    }
    const marks = backwards.reverse().map((mark) => this.#resolve(mark));
    const reasoningAt = new Map<string, number[]>();
    for (const [position, { kind, item, payload, text }] of marks.entries()) {
      if (kind !== "reasoning") continue;
      for (const digest of [item, payload, text]) if (digest) entryOf(reasoningAt, digest, () => []).push(position);
    }
    return { marks, isWhole, reasoningAt };
  }

  /** The calls that may have produced a tool call which `request` replays. There are several after a retry. */
  producersOf(mark: Mark, request: DigestedCall): readonly DigestedCall[] {
    const byId = this.find("id", mark.id).filter((call) => call !== request);
    if (byId.length === 1) return byId;
    const byItem = this.find("item", mark.item);
    if (byId.length === 0 && byItem.length === 1) return byItem;
    return this.find("place", mark.place)
      .filter(
        (call) =>
          call !== request &&
          call.time <= request.time &&
          call.digests.prefix.opening === request.digests.prefix.opening &&
          call.digests.produced.some((own) => own.place === mark.place && isSameCall(own, mark)),
      )
      .slice(-MAX_CANDIDATES);
  }

  #resolve(mark: Mark): Mark {
    if (mark.kind !== "reference") return mark;
    const stored = this.find("item", mark.item)[0]?.digests.produced.find(({ item }) => item === mark.item);
    return stored?.kind === "reasoning" ? { kind: "reasoning", item: mark.item } : (stored ?? mark);
  }

  #add(key: Key, digest: string | undefined, call: DigestedCall): void {
    if (!digest) return;
    const calls = this.#calls.get(`${key} ${digest}`);
    if (!calls) this.#calls.set(`${key} ${digest}`, [call]);
    else if (calls.at(-1) !== call) calls.push(call);
  }
}

/** By id where both have one, since a harness may correct a call's arguments. */
export function isSameCall(a: Mark, b: Mark): boolean {
  return a.kind === "call" && b.kind === "call" && (a.id && b.id ? a.id === b.id : a.place === b.place);
}
