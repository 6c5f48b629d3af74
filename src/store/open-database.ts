import { readCaFile } from "../shared/ca-file.ts";
import type { Database } from "./database.ts";
import type { StoreSettings } from "./settings.ts";

/** The embedded engine is large and has no build for some platforms, so it is loaded only when it is used. */
export async function openDatabase(
  config: StoreSettings,
  folder: string,
  mayUseServer: boolean,
  isScratch = false,
): Promise<Database> {
  const { clickhouseUrl: url, clickhousePassword: password, clickhouseCaFile, memoryLimitMb } = config.store;
  if (url && mayUseServer) {
    return (await import("./server.ts")).openServer({ url, password, ca: readCaFile(config.folder, clickhouseCaFile) });
  }
  return (await import("./embedded.ts")).openEmbedded({ folder, memoryLimitMb, isScratch });
}
