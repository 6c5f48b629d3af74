import type { Routes } from "../route.ts";

export const repairRoutes: Routes = () => {};
