import { z } from "zod";
import type { Route } from "../model/route.ts";
import type { Destination, DestinationType } from "./destination.ts";
import { DESTINATION_TYPES } from "./destination-types.ts";
import type { NotifySettings } from "./settings.ts";

/** What is set for the destination that is named after its type. */
export function sectionOf({ type, fromSlackSection }: DestinationType, settings: NotifySettings): object | undefined {
  return fromSlackSection ? fromSlackSection(settings.slack) : Reflect.get(settings, type);
}

export function destinationsOf(settings: NotifySettings): Destination[] {
  const builtIn = DESTINATION_TYPES.map((one) => [one.type, { ...sectionOf(one, settings), type: one.type }] as const);
  return [...builtIn, ...Object.entries(settings.destinations)].flatMap(([name, entry]) => {
    const type = DESTINATION_TYPES.find(({ type }) => type === entry.type);
    // A built-in one is off until all that it needs is set.
    const own = type && z.object(type.fields).safeParse(entry).data;
    return own ? [{ name, ...type.create(own, settings.slack) }] : [];
  });
}

/** The user's routes, and then the defaults: a critical alert goes everywhere, and others to all but pagers. */
export function routesOf({ routes }: NotifySettings): Route[] {
  const names = (types: readonly DestinationType[]): string[] => types.map(({ type }) => type);
  return [
    ...routes,
    { match: { severity: ["critical"] }, to: names(DESTINATION_TYPES), continue: false },
    { match: {}, to: names(DESTINATION_TYPES.filter(({ isPager }) => !isPager)), continue: false },
  ];
}
