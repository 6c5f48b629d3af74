import { parseJson } from "../../intake/json/parse-json.ts";
import { isObject } from "../../sdk/exchange/json.ts";
import { readResponse } from "../../sdk/exchange/reduce.ts";
import { PROXY_LIMITS } from "../limits.ts";
import type { Counter, Head, Side } from "../messages.ts";
import { decode, missOf, TooLargeError } from "./decode.ts";
import type { BodyPiece, OpenCopy } from "./open-copy.ts";
import type { Reporter, ReportResponse } from "./reporter.ts";

interface Body {
  pieces: Uint8Array[];
  size: number;
  encoding?: string;
}

/** One request and its response. */
export class HttpExchange implements OpenCopy {
  readonly #head: Head;
  readonly #reporter: Reporter;
  readonly #count: (name: Counter) => void;
  readonly #bodies: Record<Side, Body> = { request: { pieces: [], size: 0 }, response: { pieces: [], size: 0 } };
  #isRequestWaiting = false;
  #reportResponse: ReportResponse | undefined;

  constructor(head: Head, reporter: Reporter, count: (name: Counter) => void) {
    this.#head = head;
    this.#reporter = reporter;
    this.#count = count;
  }

  get heldBytes(): number {
    return this.#bodies.request.size + this.#bodies.response.size;
  }

  take(piece: BodyPiece): void {
    if (piece.kind === "request-end") this.#isRequestWaiting = true;
    else if (piece.kind === "encoding") this.#bodies[piece.side].encoding = piece.encoding;
    else {
      const body = this.#bodies[piece.side];
      body.pieces.push(piece.bytes);
      body.size += piece.bytes.length;
      if (body.size > PROXY_LIMITS.bodyBytes) throw new TooLargeError();
    }
  }

  readRequestIfBefore(time: number): void {
    if (!this.#isRequestWaiting || this.#head.time >= time) return;
    this.#isRequestWaiting = false;
    const text = this.#textOf("request");
    const request = parseJson(text).value;
    if (!isObject(request)) throw new Error("not a JSON object");
    this.#bodies.request.size = text.length;
    this.#reportResponse = this.#reporter.takeRequest(this.#head, request);
  }

  end(time: number): void {
    this.readRequestIfBefore(Number.POSITIVE_INFINITY);
    if (this.#head.form !== "compaction") this.#reportResponse?.(readResponse(this.#head.api, this.#response()), time);
  }

  /** Without it the call still counts, and so do the results in its request. */
  #response(): string | undefined {
    if (this.#bodies.response.size > PROXY_LIMITS.bodyBytes) return undefined;
    try {
      return this.#textOf("response");
    } catch (error) {
      this.#count(missOf(error));
      return undefined;
    }
  }

  #textOf(side: Side): string {
    const { pieces, encoding } = this.#bodies[side];
    return decode(Buffer.concat(pieces.splice(0)), encoding);
  }
}
