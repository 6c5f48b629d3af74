import { ENVIRONMENT, settingsSchema } from "../../src/config/config.ts";
import { groupBy } from "../../src/shared/group-by.ts";
import { type Field, fieldsOf, formatDefault, inputSchemaOf, typeOf } from "./fields.ts";
import { code, page, table } from "./markdown.ts";

const INTRODUCTION = `Every key of [the settings file](../operations.md#settings). \`[]\` stands for an entry of a list, and \`NAME\` for a key
that you choose. A variable wins over the file. A secret is text, or \`{ env: TOOLNINES_NAME }\` to read it from that variable.`;

const topKeyOf = ({ path }: Field): string => path.replace(/[.[].*/, "");

const valueAt = (root: unknown, path: string): unknown =>
  path.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);

export function settingsPage(): string {
  const fields = fieldsOf(inputSchemaOf(settingsSchema));
  const parsed = settingsSchema.parse({});
  const variables = Object.entries(ENVIRONMENT);
  for (const [, path] of variables) {
    if (!fields.some((field) => field.path === path)) throw new Error(`A variable sets ${path}, which is no setting`);
  }

  const rowOf = ({ path, schema, isRequired, ofType }: Field): string[] => {
    const value = schema.properties ? undefined : (schema.default ?? valueAt(parsed, path));
    return [
      ofType ? `${code(path)}, for ${code(ofType)}` : code(path),
      variables
        .filter(([, setting]) => setting === path)
        .map(([variable]) => code(`TOOLNINES_${variable}`))
        .join(", "),
      typeOf(schema),
      isRequired ? "Required" : formatDefault(value),
      schema.description ?? "",
    ];
  };
  const nested = new Set(fields.filter(({ path }) => path.includes(".")).map(topKeyOf));
  const sectionOf = (field: Field): string => (nested.has(topKeyOf(field)) ? topKeyOf(field) : "General");
  return page("Settings", "the settings' schemas", [
    INTRODUCTION,
    ...groupBy(fields, sectionOf).flatMap((own) => [
      `## ${sectionOf(own[0])}`,
      table(["Setting", "Variable", "Type", "Default", "Meaning"], own.map(rowOf)),
    ]),
  ]);
}
