import type { Section } from "./section.ts";

export const reasoningSection: Section = async () => ({ data: { reasoning: [] }, text: () => "" });
