import { isRandomId, portableId } from "../../../model/imported-id.ts";
import { stableId } from "../../../shared/digest.ts";
import type { IdentitySet } from "../identity-set.ts";

/** What one record says of the response that it is a block of. */
export interface ResponseBlock {
  /** The event's id, as the message's own id gives it. */
  id: string;
  messageId: string | undefined;
  requestId: string | undefined;
  /** 0 where the record does not say. */
  inputTokens: number;
  time: string | undefined;
}

/**
 * Tells one conversation's responses apart. Their message ids do, except behind a gateway that gives all the same.
 * A tool's result between two blocks does not, since Claude Code starts tools while the response still streams.
 */
export class ResponseIds {
  readonly #seen: IdentitySet;
  #last: { block: ResponseBlock; id: string; hasInputSince: boolean } | undefined;

  constructor(seen: IdentitySet) {
    this.#seen = seen;
  }

  takeInput(): void {
    if (this.#last) this.#last.hasInputSince = true;
  }

  idOf(block: ResponseBlock): string {
    const last = this.#last?.block.id === block.id ? this.#last : undefined;
    const goesOn = last && !isNewRequest(last.block, block, last.hasInputSince);
    const id = goesOn ? last.id : !last && this.#isFirstUse(block) ? block.id : idForReuse(block);
    this.#last = { block, id, hasInputSince: false };
    return id;
  }

  /** Whether this is the first response with its id in any file, or a copy of that one. */
  #isFirstUse({ id, inputTokens }: ResponseBlock): boolean {
    if (this.#seen.add(id)) return this.#seen.add(id, `${inputTokens}`);
    return this.#seen.has(id, `${inputTokens}`);
  }
}

function isNewRequest(before: ResponseBlock, block: ResponseBlock, hasInputBetween: boolean): boolean {
  if (before.requestId && block.requestId && before.requestId !== block.requestId) return true;
  if (!hasInputBetween || (isRandomId(block.requestId ?? "") && before.requestId === block.requestId)) return false;
  return before.inputTokens > 0 ? before.inputTokens !== block.inputTokens : !isRandomId(block.messageId ?? "");
}

/** From what a fork's copy keeps, which is not the record's own id. */
function idForReuse({ messageId, time, inputTokens, requestId }: ResponseBlock): string {
  return portableId(stableId(messageId ?? "", time ?? requestId ?? "", inputTokens));
}
