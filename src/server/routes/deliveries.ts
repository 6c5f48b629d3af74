import type { Routes } from "../route.ts";

export const deliveryRoutes: Routes = () => {};
