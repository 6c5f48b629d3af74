import type { Routes } from "../route.ts";

export const otlpRoutes: Routes = () => {};
