import { standIn } from "./stand-in.ts";

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
const STATES = ["completed", "unstarted", "backlog"].map((type, position) => ({ id: `state-${type}`, type, position }));
export const refusal = (code: string, message: string) => ({
  status: 400,
  body: { errors: [{ message, extensions: { code } }] },
});

/** Linear's GraphQL API, with the team ENG. Give `settings` as `repair.linear`. */
export async function linearStandIn() {
  const issues: { id: string; description: string; state: { type: string }; completedAt?: string }[] = [];
  const comments: { id: string; body: string }[] = [];
  const server = await standIn(({ headers, text }) => {
    if (headers.authorization !== "linear-stand-in") return refusal("AUTHENTICATION_ERROR", "Authentication required");
    const { query, variables } = JSON.parse(text);
    const { input, filter, key, id } = variables;
    const data = (value: object) => ({ body: { data: value } });
    if (query.includes("teams("))
      return data({ teams: { nodes: key === "ENG" ? [{ id: "team", states: { nodes: STATES } }] : [] } });
    if (query.includes("issues("))
      return data({ issues: { nodes: issues.filter((issue) => filter.id.in.includes(issue.id)) } });
    if (query.includes("issueUpdate(")) {
      Object.assign(issues.find((issue) => issue.id === id) ?? {}, {
        state: STATES.find((state) => state.id === input.stateId),
      });
      return data({ issueUpdate: { success: true } });
    }
    if (!UUID_V4.test(input.id)) return refusal("INVALID_INPUT", "id must be a UUID");
    if ([...issues, ...comments].some((known) => known.id === input.id))
      return refusal("INPUT_ERROR", "conflict on insert of Issue");
    if (query.includes("commentCreate(")) comments.push(input);
    else
      issues.push({
        ...input,
        identifier: "ENG-1",
        url: "https://linear.example/ENG-1",
        state: { type: "backlog" },
        team: { key: "ENG" },
      });
    return data({ created: { success: true } });
  });
  return { ...server, issues, comments, settings: { apiKey: "linear-stand-in", team: "ENG", apiUrl: server.url } };
}
