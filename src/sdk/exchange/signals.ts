import type { LossKind } from "./digests.ts";
import { asObject, asObjects, asText, type Json } from "./json.ts";

/**
 * Words from providers' errors, in lower case. They are matched here, and not by the service, because an error
 * can quote the prompt.
 */
const REFUSALS: Record<LossKind, readonly string[]> = {
  dropped: [
    "was provided without its required 'reasoning' item",
    "expected `thinking` or `redacted_thinking`, but found",
    "is missing a thought_signature",
    "`reasoning_content` in the thinking mode must be passed back",
    "missing `reasoning_content` field",
    "reasoning_content is missing in assistant tool call message",
    "reasoning details to be preserved",
  ],
  stripped: ["item with id 'rs_", "thinking.signature: field required"],
  altered: [
    "the encrypted content",
    "blocks in the latest assistant message cannot be modified",
    "invalid `signature` in `thinking` block",
    "corrupted thought signature",
    "thought_signature' (type_bytes), base64 decoding failed",
  ],
  reordered: ["of type 'reasoning' was provided without its required following item"],
  duplicated: ["duplicate item found with id rs_"],
};

/** The loss that the provider's error names, if it names one. */
export function refusalIn(response: Json): LossKind | undefined {
  const error = asObject(response.error);
  // OpenRouter puts the provider's own words in `metadata.raw`, and Bedrock has no `error` around its message.
  const texts = [response.error, error.message, asObject(error.metadata).raw, response.message].map(asText);
  const text = texts.join("\n").toLowerCase();
  const kinds = Object.keys(REFUSALS) as LossKind[];
  return kinds.find((kind) => REFUSALS[kind].some((words) => text.includes(words)));
}

/** A model cannot use another's reasoning, and some leave earlier turns' out by design. */
const HARMLESS_REASONS: readonly unknown[] = ["model_mismatch", "model_binding_mismatch", "turn_boundary"];

/** Whether the provider says that it took out reasoning which the model should have had. */
export function removedByProvider(response: Json): boolean {
  return asObjects(response.input_transformations).some(
    ({ type, action, reason }) =>
      (type === "thinking_dropped" || (type === "reasoning" && action === "removed")) &&
      !HARMLESS_REASONS.includes(reason),
  );
}
