import type { ReactNode } from "react";
import type { PreservedReasoning } from "../../../store/reasoning.ts";
import type { Params } from "../../api/client.ts";
import { ScopeBadges } from "../../ui/badges.tsx";
import { ViewLink } from "../../ui/links.tsx";

type Release = Pick<PreservedReasoning, "service" | "environment" | "model" | "harnessVersion">;

export function releaseKey({ service, environment, model, harnessVersion }: Release): string {
  return JSON.stringify([service, environment, model, harnessVersion]);
}

/** Every release is fetched, so that a table can say how many it leaves out. */
export const ALL_RELEASES = { limit: 10_000 };

export function releaseParams({ service, environment, model, harnessVersion }: Release): Params {
  return { service, environment, model, harnessVersion: harnessVersion || undefined };
}

export function ReleaseName({ children, ...release }: Release & { children?: ReactNode }): ReactNode {
  return (
    <>
      <p className="row">
        <span className="title wraps">{release.model}</span> {children}
      </p>
      <div className="row note">
        {release.harnessVersion && `Harness ${release.harnessVersion}`} <ScopeBadges of={release} />
        <ViewLink to="/sessions" params={releaseParams(release)}>
          Sessions
        </ViewLink>
      </div>
    </>
  );
}
