import { PerMessageDeflate, Receiver } from "ws";
import { PROXY_LIMITS } from "../limits.ts";
import type { Side } from "../messages.ts";

/** Turns the bytes that go one way on a WebSocket into its messages. */
export class SocketMessages {
  readonly #inflater: PerMessageDeflate;
  readonly #receiver: Receiver;
  readonly #messages: Buffer[] = [];
  #unfinishedBytes = 0;

  constructor(side: Side) {
    const options = { isServer: side === "request", maxPayload: PROXY_LIMITS.bodyBytes };
    // A frame says whether it is compressed, and the default window can read whatever the two ends agreed on.
    this.#inflater = new PerMessageDeflate(options);
    this.#inflater.accept([{}]);
    this.#receiver = new Receiver({ ...options, extensions: { "permessage-deflate": this.#inflater } });
    this.#receiver.on("message", (message: Buffer) => this.#messages.push(message));
    // The callback of `write` hears of it.
    this.#receiver.on("error", () => undefined);
  }

  get heldBytes(): number {
    return this.#unfinishedBytes;
  }

  /** The messages that these bytes complete. */
  async read(bytes: Uint8Array): Promise<Buffer[]> {
    await new Promise<void>((resolve, reject) => {
      this.#receiver.write(Buffer.from(bytes), (error) => (error ? reject(error) : resolve()));
    });
    this.#unfinishedBytes = this.#messages.length > 0 ? 0 : this.#unfinishedBytes + bytes.length;
    return this.#messages.splice(0);
  }

  close(): void {
    this.#inflater.cleanup();
  }
}
