// The heavy steps of intake. The main thread and the workers run this same code, on plain data.
import { inflate, type Packed } from "../body/body.ts";
import { cutBody, type TextPiece } from "../body/pieces.ts";
import { type MessageOrigin, type Piece, type Reading, readPiece, type Slice } from "../body/read-piece.ts";
import type { Folded } from "../draft/draft-names.ts";
import { createDrafter, type Draft, type DrafterSetup, type Stamp } from "../draft/drafter.ts";
import { type ExportContents, type ExportRequest, readExport } from "../otlp/read-export.ts";

export interface DraftJob {
  piece: Piece;
  slice: Slice;
  stamp: Stamp;
  origin?: MessageOrigin | undefined;
  folded?: Folded | undefined;
}

export interface Signatures {
  cut: { input: Packed; output: TextPiece[] };
  draft: { input: DraftJob; output: { draft: Draft; reading: Reading } };
  readExport: { input: ExportRequest; output: ExportContents };
}
export type TaskName = keyof Signatures;
export type Input<Name extends TaskName> = Signatures[Name]["input"];
export type Output<Name extends TaskName> = Signatures[Name]["output"];
export type Tasks = { [Name in TaskName]: (input: Input<Name>) => Output<Name> };

export function createTasks(setup: DrafterSetup, drafter = createDrafter(setup)): Tasks {
  return {
    cut: (body) => cutBody(inflate(body)),
    draft({ piece, slice, stamp, origin, folded }) {
      let reading!: Reading;
      const draft = drafter(stamp, folded, (add) => {
        reading = readPiece(piece, slice, stamp.receivedAt, add, origin);
      });
      return { draft, reading };
    },
    readExport: (request) => readExport(request, setup.config.hiddenFailures),
  };
}
