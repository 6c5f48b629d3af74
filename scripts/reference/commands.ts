import type { Argument, Command, Option } from "commander";
import { createProgram } from "../../src/cli/program.ts";
import { formatDefault } from "./fields.ts";
import { code, page, sentence, table } from "./markdown.ts";

const INTRODUCTION = `\`toolnines COMMAND --help\` prints the same. A command that talks to a running service sends the token in
\`TOOLNINES_TOKEN\`. With \`--json\`, standard output is JSON alone.`;

function rowOf(name: string, input: Argument | Option, variable?: string): string[] {
  const choices = input.argChoices ? `: ${input.argChoices.map(code).join(", ")}` : "";
  return [
    code(name),
    variable ? code(variable) : "",
    input.defaultValueDescription ?? formatDefault(input.defaultValue),
    `${input.description}${choices}`,
  ];
}

function sectionsOf(command: Command, parents: string): string[] {
  const name = `${parents} ${command.name()}`;
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((argument) => {
      const term = `${argument.name()}${argument.variadic ? "..." : ""}`;
      return rowOf(argument.required ? `<${term}>` : `[${term}]`, argument);
    }),
    ...command.options.filter(({ hidden }) => !hidden).map((option) => rowOf(option.flags, option, option.envVar)),
  ];
  const children = command.commands.filter((child) => help.visibleCommands(command).includes(child));
  const own = [
    `## ${name}`,
    sentence(command.description()),
    table(["Argument or option", "Variable", "Default", "Meaning"], rows),
  ];
  const isOnlyAGroup = children.length > 0 && rows.length === 0;
  return [...(isOnlyAGroup ? [] : own), ...children.flatMap((child) => sectionsOf(child, name))];
}

export function commandsPage(): string {
  const program = createProgram();
  const sections = program.commands.flatMap((command) => sectionsOf(command, program.name()));
  return page("Commands", "src/cli", [INTRODUCTION, ...sections]);
}
