/** An ISO time as people read it: 2026-03-02 14:05 UTC. */
export const minuteOf = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
