export interface Recipe {
  name: string;
  words: string;
  code: string;
  /** How to get what the code needs. */
  install?: Install;
}

interface Install {
  words: string;
  code: string;
}

export const INSTALL_CLI: Install = {
  words: "Run this in a clone of the toolnines repository, with Node 20.19 or later, to put the CLI on the PATH.",
  code: "npm install && npm link",
};

/** The ways to send a first event to the service at `url`. A token is named, never shown. */
export function recipesFor(url: string, needsToken: boolean, version: string): Recipe[] {
  const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join("\n");
  return [
    {
      name: "curl",
      words: "One failed tool call. The same route takes JSON Lines from any language.",
      code: lines(
        `curl ${url}/v1/events \\`,
        needsToken && `  -H "Authorization: Bearer $TOOLNINES_TOKEN" \\`,
        `  -d '{"tool": "grep", "model": "gpt-5", "status": "error",`,
        `       "error": {"message": "no answer in 30 s", "type": "TimeoutError"}}'`,
      ),
    },
    {
      name: "SDK",
      words: "Wrap your harness's tools. Each call is timed, classed and sent in the background.",
      install: {
        words: "Run the first line in a clone of the toolnines repository, and the second in your harness.",
        code: lines("npm ci && npm pack ./src/sdk", `npm install ../toolnines/toolnines-sdk-${version}.tgz`),
      },
      code: lines(
        `import { Toolnines } from "toolnines-sdk";`,
        "",
        `const toolnines = new Toolnines({ url: "${url}", harnessVersion: "1.0.0" });`,
        `const session = toolnines.session({ model: "gpt-5" });`,
        "const tools = session.wrapTools({ grep, readFile, shell });",
      ),
    },
    {
      name: "OpenTelemetry",
      words: "Point an exporter here. Tool spans become events, and the rest is dropped.",
      code: lines(
        `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/v1/traces`,
        "export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
        needsToken && `export OTEL_EXPORTER_OTLP_TRACES_HEADERS="Authorization=Bearer%20$TOOLNINES_TOKEN"`,
      ),
    },
    {
      name: "Transcripts",
      words: "Send the sessions that a coding agent has already saved. They feed baselines and page nobody.",
      install: INSTALL_CLI,
      code: `toolnines import --url ${url} ~/.claude/projects`,
    },
  ];
}
