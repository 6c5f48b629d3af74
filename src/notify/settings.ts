export const notifySettings = {};

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const notifyEnvironment: Record<string, string> = {};
