export const insightSettings = {};

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const insightEnvironment: Record<string, string> = {};
