/** A crash or a rewind leaves the odd call or result alone. More than this share means that we misread the file. */
const MAX_UNPAIRED_SHARE = 0.1;

/** A transcript's tool calls that wait for their results. */
export class OpenCalls<Call> {
  readonly #calls = new Map<unknown, Call>();
  /** The calls that were still open when the model was asked again. */
  #overdue: unknown[] = [];
  #latest: unknown[] = [];
  #paired = 0;
  #strayResults = 0;

  get(id: unknown): Call | undefined {
    return this.#calls.get(id);
  }

  open(id: unknown, call: Call): void {
    this.#calls.set(id, call);
    this.#latest.push(id);
  }

  close(id: unknown): Call | undefined {
    const call = this.#calls.get(id);
    if (this.#calls.delete(id)) this.#paired++;
    else this.#strayResults++;
    return call;
  }

  nextResponse(): void {
    for (const id of this.#latest.splice(0)) if (this.#calls.has(id)) this.#overdue.push(id);
  }

  /** Warns if so many calls and results lack each other that the counts cannot be trusted. */
  check(warn: (reason: string) => void): void {
    this.#overdue = this.#overdue.filter((id) => this.#calls.has(id));
    const unpaired = this.#overdue.length + this.#strayResults;
    if (unpaired <= MAX_UNPAIRED_SHARE * (this.#paired + unpaired)) return;
    warn(
      "over a tenth of its tool calls and results could not be paired, and were left out: " +
        "part of the file is missing, or its format has changed",
    );
  }
}
