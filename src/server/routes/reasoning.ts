import type { Routes } from "../route.ts";

export const reasoningRoutes: Routes = () => {};
