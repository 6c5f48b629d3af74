const MIB = 1024 * 1024;

/** What is refused. Long error text and arguments are cut, not refused. docs/reference/limits.md lists them all. */
export const LIMITS = {
  /** A request's body, also once inflated. */
  bodyBytes: 32 * MIB,
  eventsPerRequest: 100_000,
  /** In a file: a line, a row, an entry of an array, or a whole JSON object. */
  recordLength: 256 * MIB,
  /** Ids, and the names of tools, models, versions, services, labels and experiments. */
  nameLength: 256,
  labelValueLength: 1024,
  labelsPerEvent: 64,
  /** In one list or object of an event, outside its arguments and raw bodies. */
  entriesPerField: 20_000,
  /** Parsed, each takes a hundred bytes. */
  partsPerEvent: 1_000_000,
  /** Objects and arrays inside one another, anywhere in an event. */
  nestingDepth: 100,
  earliestTime: Date.UTC(2000, 0, 1),
  /** Leaves room for a client that writes its local time as UTC. */
  futureMs: 24 * 60 * 60 * 1000,
  /** Sizes, token counts and durations: anything larger is a unit mistake. */
  quantity: 1e12,
} as const;
