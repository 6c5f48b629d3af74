export type Part = string | false | null | undefined;

export const bullets = (lines: readonly Part[]): string =>
  lines.flatMap((line) => (line ? `- ${line}` : [])).join("\n");
export const paragraphs = (...parts: Part[]): string => parts.filter(Boolean).join("\n\n");
