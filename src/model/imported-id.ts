export const PORTABLE = "transcript:";

/**
 * An id that names its event whatever the session. A fork or a resumed session holds copies of its parent's history
 * under a session id of its own, and those must count once.
 */
export function portableId(id: string): string {
  return PORTABLE + id;
}

/** The session as far as it is part of an imported event's identity. */
export function identifyingSession(sessionId: string, id: string): string {
  return id.startsWith(PORTABLE) ? "" : sessionId;
}

/** Hosted models give ids that never recur. Some others count from `call_0` in every session or turn. */
export function isRandomId(id: string): boolean {
  return id.length <= 128 && /[a-z0-9]{16}|[0-9a-f]{8}-[0-9a-f]{4}-/i.test(id);
}
