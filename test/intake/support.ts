import { cutBody } from "../../src/intake/body/pieces.ts";
import { readPiece } from "../../src/intake/body/read-piece.ts";
import { joinReadings } from "../../src/intake/body/remarks.ts";
import { COLUMNS } from "../../src/store/encode-rows.ts";
import { decodeLine, splitLines, text } from "../../src/store/tsv.ts";

/** A body's valid events, and what its sender would be told. */
export function parseBody(body: Uint8Array, now: number) {
  const events = [];
  const readings = cutBody(body).map((piece) => readPiece(piece, { skip: 0 }, now, (event) => events.push(event)));
  const { rejected, warnings } = joinReadings(readings);
  return { events, rejected, warnings };
}

export const rowsOf = (blocks) =>
  blocks.flatMap(({ table, lines }) => splitLines(lines).map((line) => decodeLine(COLUMNS[table], `${line}`)));

const encodeCell = (value) => (typeof value === "string" ? text(value) : JSON.stringify(value).replaceAll('"', "'"));

/** Rows as an older release might have stored them. `cellsOf` gives the cells that differ. */
export const withCells = (blocks, cellsOf) =>
  blocks.map((block) => {
    const columns = COLUMNS[block.table];
    const lines = splitLines(block.lines).map((line, place) => {
      const cells = `${line}`.split("\t");
      for (const [column, value] of Object.entries(cellsOf(decodeLine(columns, `${line}`), place))) {
        cells[columns.indexOf(column)] = encodeCell(value);
      }
      return cells.join("\t");
    });
    return { ...block, lines: Buffer.from(lines.join("")) };
  });
