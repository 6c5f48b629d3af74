import { join } from "node:path";
import { commandsPage } from "./commands.ts";
import { eventsPage } from "./events.ts";
import { limitsPage } from "./limits.ts";
import { routesPage } from "./routes.ts";
import { settingsPage } from "./settings.ts";

export const REFERENCE_FOLDER = join(import.meta.dirname, "../../docs/reference");

/** The text of each generated page, by its file's name. */
export async function referencePages(): Promise<Record<string, string>> {
  return {
    "commands.md": commandsPage(),
    "events.md": eventsPage(),
    "limits.md": limitsPage(),
    "routes.md": await routesPage(),
    "settings.md": settingsPage(),
  };
}
