export const detectionSettings = {};
