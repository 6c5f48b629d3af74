import { expect, test } from "vitest";
import { fromRowMessage } from "../../src/kafka/row-messages.ts";
import { COLUMNS } from "../../src/store/encode-rows.ts";
import { decodeLine } from "../../src/store/tsv.ts";

test("tool calls that waited in Kafka in format 1 are read with today's columns", () => {
  const common = "1772445600.000\ts1\tc1\t\t\tdefault\tdefault\tm\t\t{}\t{}\t0\t200\t1772445600.000";
  const line = `${common}\tédit\t\\N\t\\N\t\t\t[]\tUnknown\t\t\tf\tg\tt\ttwo\\nlines\t\t\t\t{}\n`;
  const headers = { format: "1", table: "tool_calls" };
  const rows = `${fromRowMessage({ key: "s1", headers, value: Buffer.from(line + line) })?.lines}`
    .split("\n")
    .slice(0, -1);

  expect(rows.map((row) => row.split("\t").length)).toEqual([COLUMNS.tool_calls.length, COLUMNS.tool_calls.length]);
  expect(decodeLine(COLUMNS.tool_calls, `${rows[1]}`)).toMatchObject({
    tool: "édit",
    errorMessage: "two\nlines",
    arguments: "{}",
    hidden: "0",
  });
});
