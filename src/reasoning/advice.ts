import type { Api } from "../sdk/exchange/digests.ts";

export const WHAT_IS_OWED: Record<Api, string> = {
  "openai-responses":
    "Every `reasoning` item of a response's `output` must come back in `input`, ahead of the call or message that " +
    "followed it, with its `encrypted_content` unless the response was stored. From a stream, keep the copy in " +
    "`response.output_item.done`.",
  "anthropic-messages":
    "Every `thinking` and `redacted_thinking` block must come back in its place in the assistant's message, with " +
    "its text and its `signature` or `data` unedited. That includes a block whose text is empty.",
  gemini:
    "The `thoughtSignature` of each step's first `functionCall` part must come back on that same part. A dummy " +
    "signature passes the check and loses the reasoning.",
  "chat-completions":
    "The assistant's message must come back with its `reasoning_content`, its whole `reasoning_details` list, and " +
    "each tool call's `extra_content`, whichever it came with. DeepSeek needs them from earlier turns too.",
};
