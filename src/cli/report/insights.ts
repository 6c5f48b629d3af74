import type { Section } from "./section.ts";

export const insightSection: Section = async () => ({ data: { experiments: [] }, text: () => "" });
