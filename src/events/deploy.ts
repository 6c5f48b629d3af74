import { z } from "zod";
import { commonFields } from "./common.ts";

const link = z
  .url({ protocol: /^https?$/ })
  .max(2000)
  .optional();
const commit = z
  .string()
  .trim()
  .regex(/^[0-9a-f]{7,64}$/i, "expected a commit's hash, of 7 to 64 hexadecimal digits")
  .optional();

export const deploySchema = z
  .strictObject({
    type: z.literal("deploy"),
    ...commonFields,
    description: z.string().max(1000).optional().describe("What changed"),
    url: link.describe("A link to the release"),
    commit: commit.describe("The hash of the commit that was released"),
    previousCommit: commit.describe("That of the release before. When absent, it is read from that release's event."),
    repository: link.describe("The repository's web address, from which a link to the difference is made"),
    diffUrl: link.describe("A link to the difference, in place of the one made from `repository`"),
  })
  .describe("Marks the release of a `harnessVersion`");
export type Deploy = z.infer<typeof deploySchema>;
