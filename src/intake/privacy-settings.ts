import { z } from "zod";

export const privacySettings = {
  captureArguments: z.enum(["values", "shape", "none"]).default("values"),
};
