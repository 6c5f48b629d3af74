import type { Routes } from "../route.ts";

export const mcpRoutes: Routes = () => {};
