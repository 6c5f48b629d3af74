/** What a failing tool attached for its reproduction, as JSON. */
export const toolState: readonly string[] = [
  "ALTER TABLE tool_calls ADD COLUMN IF NOT EXISTS toolState String DEFAULT '' CODEC(ZSTD(3))",
];
