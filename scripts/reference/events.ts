import { z } from "zod";
import { commonFields } from "../../src/events/common.ts";
import { eventSchema } from "../../src/events/event.ts";
import { type Field, fieldsOf, inputSchemaOf, typeOf } from "./fields.ts";
import { code, page, sentence, table } from "./markdown.ts";

const INTRODUCTION = `[Sending events](../events.md) has the request and its answers, and [limits](limits.md) the sizes. An event's \`type\` is one
of the headings below, and \`tool_call\` when absent. A field is optional unless it is marked as required.`;

/** Only the SDK writes what is inside these. */
const OPAQUE = /^(?:digests|files)[.[]/;

function fieldTable(fields: readonly Field[]): string {
  const rows = fields.map(({ path, schema, isRequired }) => [
    code(path),
    `${typeOf(schema)}${isRequired ? "; required" : ""}`,
    schema.description ?? "",
  ]);
  return table(["Field", "Type", "Meaning"], rows);
}

export function eventsPage(): string {
  const types = eventSchema.options.flatMap((option) => {
    const schema = inputSchemaOf(option);
    const own = fieldsOf(schema).filter(({ path }) => path !== "type" && !(path in commonFields) && !OPAQUE.test(path));
    return [`## ${option.shape.type.value}`, schema.description ? sentence(schema.description) : "", fieldTable(own)];
  });
  const common = fieldTable(fieldsOf(inputSchemaOf(z.object(commonFields))));
  return page("Event fields", "src/events", [INTRODUCTION, "## Every event", common, ...types]);
}
