import { createRedactStored } from "../../src/intake/redact-stored.ts";
import { reproductionOf } from "../../src/repair/reproduce/reproduction.ts";

export const MESSAGE = "Cannot read properties of undefined (reading 'hunks')";

/** A failed call as the store gives it. */
export const failure = ({ error = {}, ...fields } = {}) => ({
  tool: "edit_file",
  arguments: { path: "a.ts", edits: [] },
  argumentShape: null,
  toolState: null,
  hidden: false,
  error: { type: "TypeError", message: MESSAGE, code: "", stack: "", ...error },
  ...fields,
});

export const callsOf = (failures, patterns = []) =>
  reproductionOf(failures, createRedactStored({ redaction: { patterns, keys: [] } })).calls;

export const captured = (fields = {}) => callsOf([failure(fields)])[0];
