// ws has no types of its own, and those of DefinitelyTyped leave out its frame parser.
declare module "ws" {
  import { Writable } from "node:stream";

  interface Options {
    /** True to read what a client sends. */
    isServer: boolean;
    maxPayload: number;
  }

  export class PerMessageDeflate {
    constructor(options: Options);
    accept(offers: object[]): object;
    cleanup(): void;
  }

  export class Receiver extends Writable {
    constructor(options: Options & { extensions: Record<string, PerMessageDeflate> });
  }
}
