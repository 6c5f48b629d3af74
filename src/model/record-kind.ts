import type { z } from "zod";

/**
 * A kind of small, changing state, such as alerts, silences or the outbox, kept as JSON. The last save of an id
 * wins, so only one role should write each kind. A field added later needs a default in the schema.
 */
export interface RecordKind<Value> {
  name: string;
  schema: z.ZodType<Value>;
  id(value: Value): string;
  /** What lists are ordered and cut by. */
  time?(value: Value): number;
  /** Lets a job load only the records that still need it. */
  isActive?(value: Value): boolean;
}
