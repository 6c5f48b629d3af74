import type { CacheCause } from "../model/reasoning.ts";
import type { Api, LossKind } from "../sdk/exchange/digests.ts";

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

export const WHERE_TO_LOOK: Record<LossKind, string> = {
  dropped: "Look where a response is added to the history: a filter by type, or a message rebuilt from chosen fields.",
  stripped:
    "Look where the history is stored or converted, and where a stream is put together: the payload comes last.",
  altered: "Look for code that trims, truncates, redacts or replaces text in the history.",
  reordered: "Look for code that groups a response's pieces by type, or that adds tool calls as they stream in.",
  duplicated:
    "Look for code that adds a response to the history twice, as from both a stream and its final event, or that " +
    "sends items which `previous_response_id` or `conversation` already holds.",
};

export const CACHE_REMEDIES: Record<CacheCause, string> = {
  tools_changed: "Keep the tools and their descriptions the same through a session; they open the cached prefix.",
  tools_reordered: "Sort the tools, and the keys of their schemas, before sending them.",
  system_changed: "Move what varies, such as the time or the state of the workspace, into the newest message.",
  settings_changed: "Keep the tool choice, the reasoning effort and the cache key the same through a session.",
  history_edited: "Only append to the history. Clear old results rarely, and many at once.",
  model_switched: "Stay on one model through a conversation, or switch when the history is compacted anyway.",
  idle: "Ask for a longer cache lifetime where users or tools often take longer than the present one.",
  below_minimum: "Prompts this short are not cached by this model, and cost little.",
  no_breakpoint: "Put a cache breakpoint on the last message of each request.",
  unexplained: "Nothing that the harness sent explains it. Look at the provider's status and at any gateway's routing.",
};
