import type { ReactNode } from "react";
import type { PreservedReasoning } from "../../../store/reasoning.ts";
import { ScopeBadges } from "../../ui/badges.tsx";

type Release = Pick<PreservedReasoning, "service" | "environment" | "model" | "harnessVersion">;

export function releaseKey({ service, environment, model, harnessVersion }: Release): string {
  return JSON.stringify([service, environment, model, harnessVersion]);
}

export function ReleaseName({ children, ...release }: Release & { children?: ReactNode }): ReactNode {
  return (
    <>
      <p className="row">
        <span className="title">{release.model}</span> {children}
      </p>
      <div className="row note">
        {release.harnessVersion && `Harness ${release.harnessVersion}`} <ScopeBadges of={release} />
      </div>
    </>
  );
}
