import { LIMITS } from "../../events/limits.ts";
import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";

/** A body of the largest size holds fewer in real traffic. Packed with empty ones, it would take gigabytes to decode. */
export const PARTS_PER_REQUEST = 2_000_000;

export const tooManyParts = (): UserError =>
  new UserError(`A request may hold ${formatCount(PARTS_PER_REQUEST)} objects or fields: split this one`, 413);

export const tooManyRecords = (): UserError =>
  new UserError(`A request may hold ${formatCount(LIMITS.eventsPerRequest)} spans or log records: split this one`, 413);

export const tooDeep = (): UserError => new UserError(`The body is nested more than ${LIMITS.nestingDepth} deep`);
