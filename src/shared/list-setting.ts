import { z } from "zod";

/** A list that may also be written as one text with commas, as an environment variable must be. */
export function listOf<Item extends z.ZodType<string, string>>(item: Item) {
  const split = (text: string): string[] =>
    text
      .split(",")
      .map((part) => part.trim())
      .filter(Boolean);
  return z
    .union([z.string().transform(split), z.array(z.string())], { error: "expected a list, or text with commas" })
    .pipe(z.array(item) as z.ZodType<string[], string[]>);
}
