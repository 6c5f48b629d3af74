export const reasoningSettings = {};
