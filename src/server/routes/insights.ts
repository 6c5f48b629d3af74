import type { Routes } from "../route.ts";

export const insightRoutes: Routes = () => {};
