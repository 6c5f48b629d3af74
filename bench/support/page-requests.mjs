// The requests that each page of the web app makes, as src/web makes them.
import { floorTo, HOUR_MS, iso, MINUTE_MS } from "../../dist/shared/time.js";
import { BUG, END } from "./stored-month.mjs";

/** The app's presets, with the steps that it draws them in. */
const RANGES = [
  { name: "1 hour", hours: 1, stepMinutes: 1 },
  { name: "24 hours", hours: 24, stepMinutes: 30 },
  { name: "30 days", hours: 720, stepMinutes: 720 },
];
const TOOL = "tool=tool-0";
const SCOPE = "service=default&environment=default";

/** What the pages are opened on: the busiest of each kind, and the bug that is under repair. */
async function findSubjects(get) {
  const { groups } = await get("groups?limit=25");
  const { alerts } = await get(`alerts?state=open&tool=${BUG.tool}`);
  const { repairs } = await get("repairs");
  const { reasoning } = await get("reasoning?limit=1");
  const alert = alerts.find(({ kind }) => kind === "unknown_error_rate");
  const repair = repairs.find(({ tool }) => tool === BUG.tool);
  if (!alert || !repair) throw new Error("The bug in the stored month has no alert or no repair");
  return { groups, alert, repair, sessionId: reasoning[0].sessionId };
}

async function pagesWithRange({ hours, stepMinutes }, { groups }, get) {
  const from = iso(floorTo(END - hours * HOUR_MS, stepMinutes * MINUTE_MS));
  const range = `from=${from}&to=${iso(END)}`;
  const step = `stepMinutes=${stepMinutes}`;
  const { cutAt } = await get(`sessions?${range}&limit=1`);
  const marks = [`deploys?${range}&limit=50`, `alerts?${range}&limit=100`];
  const keys = (count) => groups.slice(0, count).map(({ id }) => `&key=${id}`);
  const trends = (filter, count) => `series?by=groupId&${filter}&${step}${keys(count).join("")}`;
  const ofGroup = `${range}&groupId=${groups[0].id}&${SCOPE}&tool=${groups[0].tool}`;

  const filtered = (more) => ({
    overview: [
      `objectives?${more.slice(1)}`,
      `series?${range}${more}&${step}`,
      `series?by=tool&${range}${more}&${step}&limit=25`,
      `tools?${range}${more}&limit=10000`,
      `groups?${range}${more}&errorClass=Unknown&limit=6`,
      `breakdown?${range}${more}&by=harnessVersion&limit=20`,
      trends(range + more, 6),
    ],
    tool: [
      `series?${TOOL}&${range}${more}&${step}`,
      `breakdown?${TOOL}&${range}${more}&by=model&limit=20`,
      `groups?${TOOL}&${range}${more}&limit=6`,
      `invalid-arguments?${TOOL}&${range}${more}`,
    ],
    groups: [
      `groups?${range}${more}&limit=25`,
      `groups?search=error+7&${range}${more}&limit=25`,
      trends(range + more, 25),
    ],
    sessions: [
      `sessions?${range}${more}&limit=25`,
      `sessions?order=failures&${range}${more}&limit=25`,
      `stuck-sessions?from=${cutAt ?? from}&to=${iso(END)}${more}&limit=3`,
    ],
  });
  const ofModelCalls = (more) => ({
    reasoning: [
      `reasoning/preserved?${range}${more}&limit=10000`,
      `reasoning?${range}${more}&limit=6`,
      `cache?${range}${more}&limit=10000`,
      `cache/breaks?${range}${more}&limit=6`,
    ],
    spend: [`spend?${range}${more}`],
  });
  const plain = filtered("");
  const label = "&label=os=linux";
  return {
    ...plain,
    overview: [...plain.overview, ...marks, `labels?${range}`],
    tool: [...plain.tool, `baselines?${TOOL}&${range}&${step}`, `labels?${TOOL}&${range}`],
    group: [`groups/${groups[0].id}?${range}&cost=false`, `costs?${ofGroup}`, `invalid-arguments?${ofGroup}`],
    releases: [`version-traffic?${range}&${step}`],
    ...ofModelCalls(""),
    advice: [`advice?${range}`],
    "by label": [
      ...Object.values({ ...filtered(label), ...ofModelCalls(label) }).flat(),
      `breakdown?${range}&by=label:os&limit=20`,
    ],
    "by MCP server": [
      ...Object.values(filtered("&mcpServer=github")).flat(),
      `breakdown?${range}&by=mcpServer&limit=20`,
    ],
  };
}

function pagesWithoutRange({ groups: [group], alert, repair, sessionId }) {
  const ofSession = `sessionId=${sessionId}&from=1970-01-01&limit=6`;
  const aroundAlert = `from=${iso(Date.parse(alert.since) - 3 * HOUR_MS)}&to=${iso(END)}&stepMinutes=10`;
  return {
    "every page": ["status", "intake-warnings", "deliveries?limit=1", "alerts?state=open"],
    tool: [`habits?${TOOL}`],
    group: [
      "classes",
      `groups/${group.id}/wordings?limit=8`,
      `groups?${SCOPE}&tool=${group.tool}&from=1970-01-01&limit=9`,
    ],
    alerts: [
      "alerts?limit=25",
      "silences",
      `alerts/${alert.id}`,
      `incidents/${alert.incidentId}`,
      `repairs?alertId=${alert.id}`,
      `baselines?${SCOPE}&tool=${BUG.tool}&errorClass=Unknown&${aroundAlert}`,
    ],
    repairs: ["repairs?limit=25", `repairs/${repair.id}`],
    brief: [`repairs/${repair.id}/brief`, `repairs/${group.id}/brief`],
    releases: [`releases?version=${BUG.version}&maxAgeSeconds=900`, "releases?limit=8&maxAgeSeconds=900"],
    session: [
      `sessions/${sessionId}/calls?subagents=true&limit=200`,
      `reasoning?${ofSession}`,
      `cache/breaks?${ofSession}`,
    ],
    experiments: [
      "experiments?limit=25",
      "experiments?name=short-prompt",
      "evals?from=2000-01-01",
      "keep-rate",
      "satisfaction?from=2000-01-01",
    ],
  };
}

/** Every request, with its page and its range. `get` answers one. */
export async function listRequests(get) {
  const subjects = await findSubjects(get);
  const listed = (range, pages) =>
    Object.entries(pages).flatMap(([page, urls]) => urls.map((url) => ({ page, range, url })));
  const requests = listed("none", pagesWithoutRange(subjects));
  for (const range of RANGES) requests.push(...listed(range.name, await pagesWithRange(range, subjects, get)));
  return requests.filter(({ url }, index) => requests.findIndex((other) => other.url === url) === index);
}
