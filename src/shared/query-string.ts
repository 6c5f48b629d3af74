export type Params = Record<string, string | readonly string[] | number | boolean | null | undefined>;

/** With its `?`, or empty. A list repeats its name, and what is absent is left out. */
export function queryString(params: Params): string {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value ?? []].flat().map((one): [string, string] => [name, `${one}`]),
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}
