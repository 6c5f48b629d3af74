/**
 * The folders of src, lowest first. A folder imports only from the rows before its own, types included, and folders
 * in one row do not import each other. CONTRIBUTING.md says what each is for.
 */
const LAYERS = [
  ["shared", "sdk"],
  ["events"],
  ["model"],
  ["classify", "detect"],
  ["store"],
  ["groups"],
  ["intake", "outbox"],
  ["kafka", "reasoning", "insights", "releases", "data"],
  ["metrics"],
  ["alerts"],
  ["repair"],
  ["notify"],
  ["config"],
  ["service"],
  ["simulate"],
  ["demo"],
  ["server", "proxy"],
  ["web", "cli"],
];

const inFolders = (folders) => `^src/(${folders.join("|")})/`;

const layerRules = LAYERS.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder}-imports-lower-layers-only`,
    severity: "error",
    from: { path: inFolders([folder]) },
    to: { path: "^src/", pathNot: inFolders([folder, ...LAYERS.slice(0, index).flat()]) },
  })),
);

export default {
  forbidden: [
    ...layerRules,
    {
      name: "folder-has-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: inFolders(LAYERS.flat()) },
    },
    { name: "no-circular-imports", severity: "error", from: { path: "^src/" }, to: { circular: true } },
    {
      name: "decisions-do-no-io",
      severity: "error",
      from: { path: inFolders(["model", "detect"]) },
      to: { dependencyTypes: ["core"], pathNot: "^crypto$" },
    },
    {
      // The embedded store does not survive the end of a thread that has loaded it.
      name: "workers-load-no-store",
      severity: "error",
      from: { path: "^src/intake/threads/worker\\.ts$" },
      to: { path: "node_modules/(chdb|@clickhouse)/", reachable: true },
    },
    {
      name: "sdk-has-no-dependencies",
      severity: "error",
      from: { path: inFolders(["sdk"]) },
      to: { path: "node_modules" },
    },
  ],
  options: {
    // TypeScript 7 has no API to parse with. This parser is not set up for JSX, which only the last row has.
    parser: "swc",
    doNotFollow: { path: "node_modules" },
    exclude: { path: ["^src/sdk/dist/", "\\.tsx$"] },
  },
};
