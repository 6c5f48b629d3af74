/** What nothing explains: always a bug in the harness or the tool. */
export const UNKNOWN = "Unknown";

export const EXPECTED_CLASSES = [
  "InvalidArguments",
  "UnexpectedEnvironment",
  "ProviderError",
  "UserAborted",
  "Timeout",
] as const;

export const BUILT_IN_CLASSES = [...EXPECTED_CLASSES, UNKNOWN] as const;
