import { basename } from "node:path";
import type { CodeCheck } from "../../events/outcomes.ts";
import { KeepChecker } from "../../insights/keep-rate/checker.ts";
import { GitRepository } from "../../insights/keep-rate/git.ts";
import type { DueQuery } from "../../insights/keep-rate/keep-rate.ts";
import type { DueChanges, KeepRateRow } from "../../model/keep-rate.ts";
import { LineDigests } from "../../sdk/line-digests.ts";
import { UserError } from "../../shared/errors.ts";
import { counted, formatCount, formatDuration, formatPercent, truncate } from "../../shared/format.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { ALL_TIME, SECOND_MS } from "../../shared/time.ts";
import { ServiceClient } from "../client.ts";
import { plain, print, printJson, tell } from "../output.ts";
import { describeKeepRate } from "./describe-outcomes.ts";

const CHANGES_PER_PAGE = 200;
const CHECKS_PER_REQUEST = 5000;

export interface KeepRateOptions {
  url: string;
  json?: boolean;
  config?: string;
  repository?: string;
  user?: string;
  service?: string;
  environment?: string;
  events?: string[];
  dryRun?: boolean;
}

/** Where the changes are: a running service, or a scratch store filled from files. */
interface Ledger {
  due(offset: number): Promise<DueChanges>;
  record(checks: CodeCheck[]): Promise<unknown>;
  totals(): Promise<KeepRateRow[]>;
}

interface Outcome {
  repository: string;
  /** The changes that were due, as the working tree has them. */
  now: { changes: number; lines: number; kept: number };
  checks: CodeCheck[];
  pendingChanges: number;
  changesWithAnotherSalt: number;
  keepRate: KeepRateRow[];
}

export async function checkKeepRate(folder: string, options: KeepRateOptions): Promise<void> {
  const git = new GitRepository(folder);
  const { service, environment, user: userId, repository = basename(git.root) } = options;
  const query = { repository, service, environment, userId };
  const run = (ledger: Ledger): Promise<Outcome> => checkDueChanges(git, repository, ledger, options.dryRun);
  const outcome = await (options.events ? fromFiles(options, query, run) : run(serviceLedger(options.url, query)));
  if (outcome.changesWithAnotherSalt > 0) {
    const skipped = counted(outcome.changesWithAnotherSalt, "change was", "changes were");
    tell(`${skipped} recorded with another salt, and left unchecked. Set TOOLNINES_SALT to the harness's.`);
  }
  if (options.json) printJson(outcome);
  else print([describeOutcome(outcome), describeKeepRate(outcome.keepRate)].filter(Boolean).join("\n\n"));
}

async function checkDueChanges(
  git: GitRepository,
  repository: string,
  ledger: Ledger,
  dryRun = false,
): Promise<Outcome> {
  const digests = new LineDigests(repository);
  const checker = new KeepChecker(git, digests);
  const results: ReturnType<KeepChecker["check"]>[] = [];
  let page: DueChanges;
  let seen = 0;
  do {
    page = await ledger.due(seen);
    seen += page.changes.length;
    for (const change of page.changes)
      if (change.saltId === digests.saltId) results.push(checker.check(change, Date.now()));
  } while (page.changes.length === CHANGES_PER_PAGE);

  const known = page.repositories.find((found) => found.repository === repository);
  if (!known && page.repositories.length > 0) {
    const names = truncate(page.repositories.map((found) => found.repository).join(", "), 300);
    throw new UserError(
      plain(`No change was recorded for "${repository}". Name one of these with --repository: ${names}`),
    );
  }
  // Recorded only now, since each check takes its change off the list that was being paged through.
  const checks = results.flatMap((result) => result.checks);
  for (let start = 0; !dryRun && start < checks.length; start += CHECKS_PER_REQUEST) {
    await ledger.record(checks.slice(start, start + CHECKS_PER_REQUEST));
  }
  return {
    repository,
    now: {
      changes: results.length,
      lines: sumOf(results, ({ lines }) => lines),
      kept: sumOf(results, ({ keptNow }) => keptNow),
    },
    checks,
    pendingChanges: known?.pendingChanges ?? 0,
    changesWithAnotherSalt: seen - results.length,
    keepRate: await ledger.totals(),
  };
}

function serviceLedger(url: string, query: DueQuery): Ledger {
  const client = new ServiceClient(url);
  // Only an admin token may both read and send, and a job on a developer's machine should not need one.
  const sender = new ServiceClient(url, process.env.TOOLNINES_INGEST_TOKEN || undefined);
  const scope = { service: query.service, environment: query.environment };
  return {
    due: (offset) =>
      client.json("GET", "/api/v1/keep-rate/due", { query: { ...query, offset, limit: CHANGES_PER_PAGE } }),
    record: (checks) => sender.json("POST", "/v1/events", { body: checks }),
    totals: async () =>
      (await client.json<Pick<Outcome, "keepRate">>("GET", "/api/v1/keep-rate", { query: scope })).keepRate,
  };
}

async function fromFiles(
  options: KeepRateOptions,
  query: DueQuery,
  run: (ledger: Ledger) => Promise<Outcome>,
): Promise<Outcome> {
  const { dueChanges, knownRepositories, readKeepRate } = await import("../../insights/keep-rate/keep-rate.ts");
  const { withFiles } = await import("./from-files.ts");
  return withFiles(options.config, [{ paths: options.events ?? [], withCodeChanges: true }], (runtime) =>
    run({
      due: async (offset) => ({
        changes: await dueChanges(runtime, query, { offset, limit: CHANGES_PER_PAGE }),
        repositories: await knownRepositories(runtime),
      }),
      record: (checks) => runtime.intake.accept(checks),
      totals: () => readKeepRate(runtime, { ...ALL_TIME, service: query.service, environment: query.environment }),
    }),
  );
}

function describeOutcome({ repository, now, checks, pendingChanges }: Outcome): string {
  const pending = pendingChanges > 0 ? ` ${counted(pendingChanges, "change is", "changes are")} pending.` : "";
  if (checks.length === 0) return plain(`No change to ${repository} was checked.${pending || " None is due."}`);
  const share = (kept: number, lines: number): string =>
    `${formatCount(kept)} of ${counted(lines, "line")} (${formatPercent(lines > 0 ? kept / lines : 0)})`;
  const intervals = groupBy(checks, ({ afterSeconds }) => afterSeconds).sort(
    ([a], [b]) => a.afterSeconds - b.afterSeconds,
  );
  return [
    plain(`Checked ${counted(now.changes, "change")} to ${repository}.${pending}`),
    ...intervals.map((group) => {
      const [kept, lines] = [sumOf(group, (check) => check.kept), sumOf(group, (check) => check.lines)];
      return `  Kept after ${formatDuration(group[0].afterSeconds * SECOND_MS)}: ${share(kept, lines)}`;
    }),
    `  In the working tree now: ${share(now.kept, now.lines)}`,
  ].join("\n");
}
