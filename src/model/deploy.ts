import { z } from "zod";

export const storedDeploySchema = z.object({
  time: z.iso.datetime(),
  service: z.string(),
  environment: z.string(),
  harnessVersion: z.string().nullable(),
  description: z.string().nullable(),
  url: z.string().nullable(),
  commit: z.string().nullable(),
  previousCommit: z.string().nullable(),
  repository: z.string().nullable(),
  diffUrl: z.string().nullable(),
});
export type StoredDeploy = z.infer<typeof storedDeploySchema>;

export const releaseChangesSchema = z.object({
  deployedAt: z.iso.datetime().nullable().describe("Null when no deploy event names the version"),
  commit: z.string().nullable(),
  diffUrl: z.string().nullable().describe("A link to what the release changed"),
});
export type ReleaseChanges = z.infer<typeof releaseChangesSchema>;

/** GitLab has a path of its own. Gitea and Forgejo follow GitHub, and Bitbucket and Azure DevOps follow neither. */
function compareUrl(repository: string, from: string, to: string): string | null {
  const { origin, hostname, pathname } = new URL(repository);
  if (/bitbucket|azure|visualstudio/.test(hostname)) return null;
  const project = origin + pathname.replace(/(\.git)?\/*$/, "");
  return `${project}${hostname.includes("gitlab") ? "/-" : ""}/compare/${from}...${to}`;
}

/**
 * What the deploy events of one service and environment, the newest first, say of a release. The difference is taken
 * from `goodVersion` if its commit is known, and else from the release before.
 */
export function changesOf(version: string, deploys: readonly StoredDeploy[], goodVersion?: string): ReleaseChanges {
  // A release may be deployed many times: to each region, or again after a rollback.
  const own = deploys.filter(({ harnessVersion }) => harnessVersion === version).reverse();
  const [first] = own;
  if (!first) return { deployedAt: null, commit: null, diffUrl: null };
  const deploy = own.find(({ commit }) => commit) ?? first;
  const { commit } = deploy;
  const base =
    deploys.find((other) => other.commit && other.harnessVersion === goodVersion)?.commit ??
    deploy.previousCommit ??
    deploys.find((other) => other.time < first.time)?.commit;
  const repository = deploy.repository;
  const built = repository && commit && base && base !== commit ? compareUrl(repository, base, commit) : null;
  return { deployedAt: first.time, commit, diffUrl: deploy.diffUrl ?? built };
}
