export const code = (text: string): string => `\`${text}\``;

/** Keeps a description from ending its cell, or from being read as emphasis or HTML. */
function escapeCell(text: string): string {
  const parts = text.replaceAll("\n", " ").split(/(`[^`]*`)/);
  return parts.map((part) => part.replace(part.startsWith("`") ? /\|/g : /[|*<]/g, "\\$&")).join("");
}

/** A column with nothing in it is left out, and so is a table with no rows. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return "";
  const isUsed = (_cell: string, column: number): boolean => rows.some((row) => row[column]);
  const line = (cells: readonly string[]): string => `| ${cells.filter(isUsed).map(escapeCell).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

export function page(title: string, source: string, blocks: readonly string[]): string {
  const notice = `<!-- Generated from ${source} by \`npm run docs\`. Edit the source, not this page. -->`;
  return `${[notice, `# ${title}`, ...blocks].filter(Boolean).join("\n\n")}\n`;
}

export const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;
