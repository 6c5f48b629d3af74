import { EXPECTED_CLASSES, UNKNOWN } from "../../events/error-classes.ts";

const SERIES_COLORS = 7;
/** Lines differ in their dashes as well as their colour. */
const DASHES = ["", "6 3", "2 3", "10 3 2 3", "1 5", "12 4", "4 6"];

export function seriesStyle(index: number): { color: string; dash: string } {
  return { color: `var(--series-${index % SERIES_COLORS})`, dash: DASHES[index % DASHES.length] ?? "" };
}

/** A class looks the same on every page. Those that users add share the colours that are left. */
export function classStyle(name: string): { color: string; dash: string } {
  if (name === UNKNOWN) return { color: "var(--bad-mark)", dash: "" };
  const builtIn = (EXPECTED_CLASSES as readonly string[]).indexOf(name);
  return seriesStyle(builtIn >= 0 ? builtIn : EXPECTED_CLASSES.length + (name.length % 2));
}

export function classColor(name: string): string {
  return classStyle(name).color;
}
