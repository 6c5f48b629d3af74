import { UserError } from "../../../shared/errors.ts";
import { createOtlpFileReader } from "../../otlp/file-reader.ts";
import { isOtlpJson } from "../../otlp/records.ts";
import type { Format } from "../format.ts";

/** OTLP export requests as JSON, one to a line as the collector's file exporter writes them, or a trace from Tempo. */
export const otlp: Format = {
  recognises: isOtlpJson,
  spansFiles: true,
  open(emit, { resultRules }) {
    const reader = createOtlpFileReader(resultRules);
    return {
      take(request, reject) {
        try {
          for (const reason of reader.take(request)) reject(reason);
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
          reject(error.message);
        }
      },
      endFile: reader.endFile,
      flush() {
        for (const event of reader.end()) emit(event);
      },
    };
  },
};
