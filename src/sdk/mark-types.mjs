// Under `module: node16`, TypeScript lets a CommonJS file import only types that are marked as CommonJS. An ES module
// can import those too, so one set serves both, and a project that has both kinds of file sees one `Session`.
import { writeFileSync } from "node:fs";

writeFileSync(new URL("dist/types/package.json", import.meta.url), '{ "type": "commonjs" }\n');
