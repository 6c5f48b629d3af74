import { digest, type Mark, optionalDigest } from "./digests.ts";
import { canonicalJson, parseJson } from "./json.ts";
import type { Part } from "./reader.ts";

/** `call_0` or `functions.grep:3`: such an id comes again in another step or conversation, so it links nothing. */
const COUNTER_ID = /(?:^|[:_.-])\d{1,4}$/;

/** The marks of a request's history and of the response's output, which goes on from it. */
export function markParts(history: readonly Part[], output: readonly Part[]): { sent: Mark[]; produced: Mark[] } {
  let place = "";

  function mark(part: Part): Mark | undefined {
    const item = optionalDigest(part.item);
    switch (part.kind) {
      case "call": {
        const input = typeof part.arguments === "string" ? parseJson(part.arguments || "{}") : undefined;
        place = digest(`${place} ${part.tool} ${canonicalJson(input ?? part.arguments)}`);
        return { kind: "call", item, id: optionalDigest(COUNTER_ID.test(part.id ?? "") ? undefined : part.id), place };
      }
      case "reasoning": {
        const { text, payload, attached } = part;
        const digests = { text: optionalDigest(text), payload: optionalDigest(payload) };
        return { kind: "reasoning", item, ...digests, size: payload?.length, attached };
      }
      case "text": {
        const text = part.text.trim() || part.media;
        return text ? { kind: "text", item, text: digest(text) } : undefined;
      }
      case "compaction":
        // What came before it may be left out of later requests.
        place = "";
        return { kind: "compaction" };
      case "reference":
        return { kind: "reference", item };
      default:
        return { kind: part.kind === "user" ? "turn" : "input" };
    }
  }

  const marksOf = (parts: readonly Part[]): Mark[] =>
    parts
      .flatMap((part) => mark(part) ?? [])
      .filter(({ kind }, index, all) => !(isBoundary(kind) && all[index - 1]?.kind === kind));
  const sent = marksOf(history);
  // Streams open with empty reasoning fields, which hold nothing to hand back.
  const isEmpty = ({ kind, item, text, payload }: Mark): boolean => kind === "reasoning" && !(item ?? text ?? payload);
  return { sent, produced: marksOf(output).filter((produced) => !isEmpty(produced)) };
}

/** Whether a mark stands between the model's steps. */
export function isBoundary(kind: Mark["kind"]): boolean {
  return kind === "turn" || kind === "input";
}
