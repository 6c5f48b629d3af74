import { standIn } from "./stand-in.ts";

interface CursorAgent {
  agentId: string;
  prompt: { text: string };
  repos: { url: string }[];
  run: { status: string; git?: { branches: { prUrl: string }[] } };
}

/** Cursor's Cloud Agents API, version 1. Give `settings` as `repair.agent`. */
export async function cursorStandIn() {
  const agents: CursorAgent[] = [];
  const shown = (id: string) => ({ id, url: `https://cursor.example/agents/${id}`, latestRunId: "run-1" });
  const server = await standIn(({ method, path, headers, text }) => {
    if (headers.authorization !== "Bearer cursor-stand-in")
      return { status: 401, body: { error: { code: "unauthorized" } } };
    if (method === "GET") {
      const [, , , id, runs] = path.split("/");
      const agent = agents.find(({ agentId }) => agentId === id);
      if (!agent) return { status: id ? 404 : 200 };
      return { body: runs ? agent.run : shown(agent.agentId) };
    }
    const launch = JSON.parse(text);
    if (!/^bc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(launch.agentId) || launch.name.length > 100)
      return { status: 400 };
    if (agents.some(({ agentId }) => agentId === launch.agentId))
      return { status: 409, body: { error: { code: "agent_id_conflict" } } };
    agents.push({ ...launch, run: { status: "RUNNING" } });
    return { status: 201, body: { agent: shown(launch.agentId), run: { id: "run-1", status: "CREATING" } } };
  });
  return {
    ...server,
    agents,
    settings: { provider: "cursor", cursor: { apiKey: "cursor-stand-in", apiUrl: server.url } },
    finish(index: number, prUrl: string) {
      Object.assign(agents[index] ?? {}, { run: { status: "FINISHED", git: { branches: [{ prUrl }] } } });
    },
  };
}
