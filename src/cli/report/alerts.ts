import type { Section } from "./section.ts";

export const alertSection: Section = async () => ({ data: { alerts: [] }, text: () => "" });
