const CONTROL = "control";
/** What feature flags and A/B tools call the side with no change. */
const USUAL_NAMES = ["baseline", "off", "false", "disabled", "default", "original", "a"];

const namedAs = (names: readonly string[], variants: readonly string[]): string[] =>
  [...new Set(variants)].filter((variant) => names.includes(variant.toLowerCase()));

/** The name of the control, which may be none of the variants. Between two usual names it does not guess. */
export function controlOf(variants: readonly string[], configured: string | undefined): string {
  if (configured !== undefined) return configured;
  const named = namedAs([CONTROL], variants);
  const [only, another] = named.length > 0 ? named : namedAs(USUAL_NAMES, variants);
  return only !== undefined && another === undefined ? only : CONTROL;
}

/** Why none of the variants is the control, and how to get one. */
export function missingControl(name: string, variants: readonly string[], configured: string | undefined): string {
  const quoted = (names: readonly string[]): string => names.map((variant) => `"${variant}"`).join(", ");
  const setting = `experiments.${name}.control`;
  const candidates = namedAs([CONTROL, ...USUAL_NAMES], variants);
  if (configured === undefined && candidates.length > 1) {
    return `Nothing is compared, since any of ${quoted(candidates)} could be the control. Set ${setting} to one.`;
  }
  return (
    `Nothing is compared, since there is no control: events name only ${quoted(variants)}. ` +
    `Send "${configured ?? CONTROL}" from the sessions without the change, or set ${setting} to one of these.`
  );
}
