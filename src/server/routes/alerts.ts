import type { Routes } from "../route.ts";

export const alertRoutes: Routes = () => {};
