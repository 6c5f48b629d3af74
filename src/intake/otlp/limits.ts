import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";

/** A body of the largest size holds fewer in real traffic. Packed with empty ones, it would take gigabytes to decode. */
export const MAX_PARTS_PER_REQUEST = 2_000_000;

/** Protobuf has about two fields for each object that JSON would have. */
export const MAX_FIELDS_PER_REQUEST = 2 * MAX_PARTS_PER_REQUEST;

export const tooMany = (limit: number, things: string): UserError =>
  new UserError(`A request may hold ${formatCount(limit)} ${things}: split this one`, 413);
