import { parsePythonLiteral } from "../sdk/results/python-literal.ts";
import { anyOf } from "../shared/pattern.ts";
import { mask } from "./mask.ts";
import { shellProgram } from "./shell-program.ts";

/** A command that an error's own text names as having failed. */
export interface NamedCommand {
  program: string;
  /** Such as "exited with code 1". */
  outcome: string;
  /** Set only where the text is sure to be a command's exit: `worker exited with code 1` may be the harness's crash. */
  exitCode: string | undefined;
  /** The words before it, which say what the harness was doing. */
  before: string;
}

/** A command line, or the script that a shell was given, can be long. */
const READ_LENGTH = 4000;

const CODE = String.raw`\(?(?<code>-?\d{1,10})\b`;
const EXITED = `(?:exited|failed|finished|ended|terminated|returned|did not complete successfully:)(?: with)?(?: an?)?(?: non-?zero)?(?: (?:exit|return|error))? ?(?:code|status|value|exit)(?: code)?:? ${CODE}`;
const QUOTED = String.raw`(?<quote>["'\x60])(?<command>[\s\S]{1,3000}?)\k<quote>`;

/** Each runtime's wording. The first that matches is taken. */
const WORDINGS = [
  // Gradle
  String.raw`\bProcess 'command '(?<command>[^'\n]{1,300})'' ${EXITED}`,
  // Python's subprocess, Docker, GitHub's toolkit, MSBuild, PowerShell
  String.raw`\b(?:the )?(?:command|process|program|script):? ${QUOTED} (?:${EXITED}|(?<end>died|timed out)(?= with | after ))`,
  String.raw`\bCalledProcessError\(${CODE}, (?:${QUOTED}|(?<list>\[[^\n]{1,1000}?\]))`,
  // Symfony
  String.raw`\bthe command ${QUOTED} failed\.\s{1,4}Exit Code: ${CODE}`,
  // execa, nano-spawn, Ruby's system and Rake
  String.raw`\bCommand failed with (?:exit code|exit|status) ${CODE}\)?: \[?(?<command>[^\n\]]{1,300})`,
  String.raw`\bCommand (?<end>timed out) after \d{1,10} milliseconds: (?<command>[^\n]{1,300})`,
  // Cargo and xshell
  String.raw`\b(?:process didn't exit successfully:|command exited with non-zero code) ${QUOTED}(?: \(exit (?:status|code))?: ${CODE}`,
  // duct, and other lists of arguments
  String.raw`\bcommand:? (?<command>\[[^\n]{1,1000}?\]) ${EXITED}`,
  // CliWrap
  String.raw`\bCommand execution failed because the underlying process \((?<command>[^#\n]{1,100})#\d{1,10}\) returned a non-zero exit code ${CODE}`,
  // Invoke, then Plumbum
  String.raw`\bEncountered a bad command exit code!\s{1,4}Command: ${QUOTED}\s{1,4}Exit code: ${CODE}`,
  String.raw`\bUnexpected exit code: ${CODE}\s{1,4}Command line: \| (?<command>[^\n]{1,300})`,
  // Go's programs put the command before what os/exec says.
  String.raw`(?:\b(?:error |failed to )?(?:run|running|exec|executing|command):? |^)${QUOTED}(?: failed)?: exit status ${CODE}`,
  String.raw`^(?:(?:error |failed to )?(?:run|running|exec|executing):? )(?<command>[\w./-]{1,100} -[^\n]{1,300}?): exit status ${CODE}`,
  // Node's child_process, which gives the status as the error's code.
  String.raw`\bCommand failed: (?<command>[^\n]{1,300})`,
  // A harness's own report, in lines or as JSON.
  String.raw`^Command: (?<command>[^\n]{1,300})[\s\S]{0,2000}?\nExit[ _]?code: ${CODE}`,
  String.raw`^\{(?=[\s\S]{0,4000}?["'](?:exit_?code|returncode)["']: ?${CODE})[\s\S]{0,3000}?["'](?:command|cmd|args)["']: ?(?:${QUOTED}|(?<list>\[[^\n]{1,1000}?\]))`,
  // The command alone, in quotes or not.
  `${QUOTED} ${EXITED}`,
  String.raw`^(?:command|process):? (?<command>(?!exited|failed)[\w./-]{1,100})(?: [^\n]{1,300}?)? ${EXITED}`,
  String.raw`^(?<command>(?:[\w.-]{0,60}/){1,12}[\w.-]{1,40}|[\w.-]{1,40}(?= -))(?: [^\n]{1,300}?)? ${EXITED}`,
  String.raw`^(?<name>[\w.-]{1,40}) ${EXITED}`,
].map((source) => new RegExp(source, "i"));

/** Most errors are not about a command, and are told so at once. */
const CLUE = /exit|returncode|calledprocess|non-?zero|died with|command failed|command\b[^\n]{1,3000}timed out after/i;
/** The exceptions that runtimes raise for a failed command. They add nothing to its wording. */
const COMMAND_ERROR = /^(?:[\w.\\:]{1,120}(?:Error|Exception|Exit): )?$/;
const NO_PROGRAM = anyOf(
  "i",
  /^(?:the|an?|it|command|process|program|script|child|subprocess|shell|tool)$/,
  // Some harnesses put the cause where others put the command.
  /^(?:no|not|cannot|could|unable|failed|error|invalid|unknown|missing|permission|access|connection|exit|timed|timeout|too|with)$/,
  // A script that was written for one run has another name in the next.
  /^tmp/,
);
/** `python3.12` and `deploy.sh` are names. `job-4f2a` is an id. */
const isGenerated = (program: string): boolean =>
  !/^[a-z+]{1,30}[\d.]{0,5}$/i.test(program) && mask(program.replace(/\.\w{1,4}$/, "")).text === "<id>";

export function findNamedCommand(message: string, givenCode: string): NamedCommand | undefined {
  const text = message.slice(0, READ_LENGTH);
  if (!CLUE.test(text)) return undefined;
  for (const wording of WORDINGS) {
    const match = wording.exec(text);
    const before = text.slice(0, match?.index);
    // Below the first line comes the output, which can tell of other commands.
    if (!match?.groups || before.includes("\n")) continue;
    const { command, list, name, end, code = /^\d{1,3}$/.exec(givenCode)?.[0] } = match.groups;
    const program = programOf(command ?? list ?? name ?? "");
    if (!program || code === "0" || NO_PROGRAM.test(program) || isGenerated(program)) return undefined;
    // After a colon, a sentence opens with a capital and a command does not.
    if (/^Command failed[^:]*: (?![A-Z]:|\w+=)[A-Z]/.test(match[0])) return undefined;
    const lead = COMMAND_ERROR.test(before) ? "" : before;
    const outcome = end ?? (code ? `exited with code ${code}` : "failed");
    return { program, outcome, exitCode: lead || name || end ? undefined : code, before: lead };
  }
  return undefined;
}

function programOf(command: string): string {
  if (!/^[[(]\s?(?:b?["']|\w+Path\()/.test(command)) {
    // The script that Node and Docker hand to a shell is not in quotes.
    const script = command.replace(
      /^\S{0,40}\b(?:ba|z|da)?sh(?: -o \w+)? -l?c (?=[^"'])|^\S{0,40}cmd(?:\.exe)?(?: \/[ds])* \/c /i,
      "",
    );
    return shellProgram(script.replace(/^[A-Z]:\\[^\n"]{1,200}?\.exe\b/, '"$&"'));
  }
  const list = command
    .replace(/\w+Path\((['"].{0,300}?['"])\)/g, "$1")
    .replace(/\/(?:usr\/)?bin\/(?=(?:env|sudo)["'])/, "");
  // A list that holds an object, or was cut short, still opens with its program.
  const words = parsePythonLiteral(list) ?? [/["']([^"']*)/.exec(list)?.[1]];
  return shellProgram({ command: words });
}
