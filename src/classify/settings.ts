export const classifySettings = {};
