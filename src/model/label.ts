/** A condition on a label. An empty value stands for the calls without it. */
export interface Label {
  name: string;
  value: string;
}

/** From `name=value`. A value may itself hold `=`. */
export function parseLabel(text: string): Label | undefined {
  const at = text.indexOf("=");
  return at > 0 ? { name: text.slice(0, at), value: text.slice(at + 1) } : undefined;
}

/** `label:os` groups calls by their label `os`. */
export const LABEL_PREFIX = "label:";

/** The label that a dimension names, if it names one. */
export function labelNameOf(dimension: string | undefined): string | undefined {
  return dimension?.startsWith(LABEL_PREFIX) ? dimension.slice(LABEL_PREFIX.length) : undefined;
}

/** Conditions as `name=value`, less those on this label. */
export function withoutLabel(conditions: readonly string[], name: string): string[] {
  return conditions.filter((text) => parseLabel(text)?.name !== name);
}

export function withLabel(conditions: readonly string[], name: string, value: string): string[] {
  return [...withoutLabel(conditions, name), `${name}=${value}`];
}
