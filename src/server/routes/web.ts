import type { Routes } from "../route.ts";

export const webRoutes: Routes = () => {};
