import type { z } from "zod";

/** The checked values of one feature's own settings, which is all of the configuration that it may read. */
export type SettingsOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>> & {
  /** What relative paths in the settings start from: the folder of the settings file. */
  folder: string;
};
