export const repairSettings = {};

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const repairEnvironment: Record<string, string> = {};
