const NUMBER = /(?<!\d)\d+(?:\.\d+)+/;
/** Any other suffix, such as -hotfix or a commit's hash, may as well come after the plain number. */
const PRERELEASE = /^-(?:alpha|beta|rc|pre|preview|dev|canary|next|nightly|snapshot)(?![a-z])/i;

function parse(version: string): { product: string; places: number[]; isPrerelease: boolean } | undefined {
  const match = NUMBER.exec(version);
  if (!match) return undefined;
  return {
    product: version.slice(0, match.index).replace(/v$/i, ""),
    places: match[0].split(".").map(Number),
    isPrerelease: PRERELEASE.test(version.slice(match.index + match[0].length)),
  };
}

/** Negative when `a` is the earlier version. Zero when their names do not tell, as with two hashes or two products. */
export function compareNumbers(a: string, b: string): number {
  const [first, second] = [parse(a), parse(b)];
  if (!first || !second || first.product !== second.product) return 0;
  for (let place = 0; place < Math.max(first.places.length, second.places.length); place++) {
    const difference = (first.places[place] ?? 0) - (second.places[place] ?? 0);
    if (difference !== 0) return difference;
  }
  return Number(second.isPrerelease) - Number(first.isPrerelease);
}
