import type { Piece } from "../messages.ts";

export type BodyPiece = Exclude<Piece, { kind: "open" | "end" }>;

/** An HTTP exchange or a WebSocket that is being copied. Any method may throw, which ends the reading of it. */
export interface OpenCopy {
  readonly heldBytes: number;
  take(piece: BodyPiece): Promise<void> | void;
  readRequestIfBefore(time: number): void;
  /** Reports what there is. */
  end(time: number): void;
}
