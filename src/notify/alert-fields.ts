import type { Finding } from "../model/alert.ts";

/** An alert's facts as flat text, for destinations that show a table of them. Those that it lacks are left out. */
export function detailsOf(alert: Finding): Record<string, string> {
  return withoutAbsent({
    description: alert.summary,
    suspects: alert.suspects.map(({ dimension, value }) => `${dimension}=${value}`).join(", "),
    top_error: alert.groups[0]?.title,
  });
}

export function labelsOf({ kind, service, environment, tool, model, errorClass }: Finding): Record<string, string> {
  return withoutAbsent({ kind, service, environment, tool, model, error_class: errorClass });
}

function withoutAbsent(fields: Record<string, string | null | undefined>): Record<string, string> {
  return Object.fromEntries(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
