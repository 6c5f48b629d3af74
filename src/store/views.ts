import type { Database } from "./database.ts";

/** The stable views that Grafana and users' own queries read. They hold no data, so every start writes them anew. */
const VIEWS: Record<string, string> = {};

export async function createViews(db: Database): Promise<void> {
  for (const [name, select] of Object.entries(VIEWS)) await db.command(`CREATE OR REPLACE VIEW ${name} AS ${select}`);
}
