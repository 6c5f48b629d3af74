/** `*` stands for any text. */
export function matchesPattern(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop() ?? "";
  if (!text.startsWith(head)) return false;
  let position = head.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - tail.length >= position && text.endsWith(tail);
}
