import type { Attributes } from "../attributes.ts";
import type { RequestedCall } from "./dialect.ts";

/** Calls that are spread over numbered attributes. `idKey` matches each call's id, and captures what its keys share. */
export function flatCalls(attributes: Attributes, idKey: RegExp, nameSuffix: string): RequestedCall[] | undefined {
  const calls: RequestedCall[] = [];
  for (const key of attributes.keys()) {
    const prefix = idKey.exec(key)?.[1];
    if (prefix) calls.push({ id: attributes.name(key), tool: attributes.name(prefix + nameSuffix) });
  }
  return calls.length > 0 ? calls : undefined;
}
