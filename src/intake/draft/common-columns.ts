import { randomUUID } from "node:crypto";
import { DEFAULT_SCOPE, UNKNOWN_MODEL } from "../../events/common.ts";
import type { Event } from "../../events/event.ts";
import { OTHER } from "../../model/intake-warning.ts";
import { entryOf } from "../../shared/maps.ts";
import type { CommonColumns } from "../../store/rows.ts";
import type { Identifiers } from "../identifiers.ts";
import { parseTime } from "../parse-time.ts";
import type { Redact } from "../redact.ts";
import { isSecretUnder } from "../secrets/fields.ts";
import { REDACTED } from "../secrets.ts";
import type { DraftNames, StoreName } from "./draft-names.ts";

type Entries = Record<string, string>;

const NO_ENTRIES: Entries = Object.freeze({});

export interface CommonParts {
  identifiers: Identifiers;
  redactName: Redact;
  isSecretKey(key: string): boolean;
}

export type ReadCommonColumns = (event: Event, index: number, certainty: number) => CommonColumns;

/** For the events of one draft. */
export function commonColumnsReader(
  { identifiers, redactName, isSecretKey }: CommonParts,
  names: DraftNames,
  { backfill, receivedAt }: Pick<CommonColumns, "backfill" | "receivedAt">,
): ReadCommonColumns {
  const [service, environment] = [names.of("service"), names.of("environment")];
  const [model, harnessVersion] = [names.of("model"), names.of("harnessVersion")];
  const [experiment, label] = [names.of("experiment"), names.of("label")];
  const variants = new Map<string, StoreName>();

  const variant = (value: string, index: number, within: string): string =>
    entryOf(variants, within, () => names.of("variant", within))(value, index);

  function entries(given: Entries | undefined, index: number, storeName: StoreName): Entries {
    if (given === undefined) return NO_ENTRIES;
    const stored: Entries = {};
    for (const key in given) {
      const name = storeName(key, index);
      const value = given[key] ?? "";
      // The values of unrelated names must not be compared with each other.
      if (name === OTHER) stored[name] = OTHER;
      else if (isSecretKey(key) || isSecretUnder(key, value)) stored[name] = REDACTED;
      else stored[name] = storeName === experiment ? variant(value, index, name) : redactName(value);
    }
    return stored;
  }

  return (event, index, certainty) => {
    const id = event.id === undefined ? randomUUID() : identifiers.event(event.id);
    return {
      time: event.time === undefined ? receivedAt : parseTime(event.time),
      sessionId: event.sessionId === undefined ? `event:${id}` : identifiers.session(event.sessionId),
      id,
      parentSessionId: event.parentSessionId === undefined ? "" : identifiers.session(event.parentSessionId),
      userHash: event.userId === undefined ? "" : identifiers.user(event.userId),
      service: event.service === undefined ? DEFAULT_SCOPE : service(event.service, index),
      environment: event.environment === undefined ? DEFAULT_SCOPE : environment(event.environment, index),
      model: event.model === undefined ? UNKNOWN_MODEL : model(event.model, index),
      harnessVersion: event.harnessVersion === undefined ? "" : harnessVersion(event.harnessVersion, index),
      experiments: entries(event.experiments, index, experiment),
      labels: entries(event.labels, index, label),
      backfill,
      certainty,
      receivedAt,
      eventIndex: index,
    };
  };
}
