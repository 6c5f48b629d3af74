import type { ReactNode } from "react";
import { useStatus } from "../view/view.ts";

/** Goes around whatever sends a change, so that a read token is offered nothing that would be refused. */
export function AdminOnly({ children }: { children: ReactNode }): ReactNode {
  return useStatus().isAdmin ? children : null;
}
