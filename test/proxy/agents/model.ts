import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { decompress } from "fzstd";
import { WebSocketServer } from "ws";
import {
  anthropicEvents,
  anthropicMessage,
  type Call,
  geminiResponse,
  openaiEvents,
  openaiResponse,
  serverSent,
} from "../wire.ts";

/** The calls of each response, for the agent and for its subagent. After the last, the model says that it is done. */
export interface Script {
  main: Call[][];
  subagent: Call[][];
}

/** Plays the model of any of the three agents. `seen` has the form of each model call that it answered. */
export async function scriptedModel(script: Script, { takesWebSockets = true } = {}) {
  const seen: string[] = [];
  const next = (isSubagent) => script[isSubagent ? "subagent" : "main"].shift() ?? [];
  const server = createServer(async (request, response) => {
    const { url = "", headers } = request;
    const bytes = await buffer(request);
    const text = `${Buffer.from(headers["content-encoding"] === "zstd" ? decompress(bytes) : bytes)}`;
    const stream = (events) => response.writeHead(200, { "content-type": "text/event-stream" }).end(serverSent(events));
    const json = (body) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    const isCodeAssist = url.startsWith("/v1internal:");
    const wrapped = (body) => (isCodeAssist ? { response: body } : body);
    if (headers.upgrade) return response.writeHead(426).end();
    if (url.startsWith("/v1/messages?")) {
      const message = anthropicMessage(next(headers["x-claude-code-agent-id"]));
      stream(anthropicEvents({ ...message, model: JSON.parse(text).model }));
    } else if (url === "/v1/responses") stream(openaiEvents(openaiResponse(next(headers["x-openai-subagent"]))));
    else if (url.includes(":streamGenerateContent")) {
      stream([wrapped(geminiResponse(next(text.includes('"name":"complete_task"'))))]);
    } else if (url.includes(":generateContent")) {
      // Gemini CLI first asks a small model how hard the task is.
      json(wrapped(geminiResponse([], JSON.stringify({ complexity_reasoning: "Hard.", complexity_score: 90 }))));
    } else if (isCodeAssist) return json({ currentTier: { id: "standard-tier" }, cloudaicompanionProject: "p1" });
    else return response.writeHead(404).end();
    seen.push(headers["content-encoding"] ?? "plain");
  });
  if (takesWebSockets) {
    new WebSocketServer({ server, perMessageDeflate: true }).on("connection", (socket, { headers }) => {
      socket.on("message", (message) => {
        const isWarmUp = JSON.parse(`${message}`).generate === false;
        const answer = isWarmUp
          ? { ...openaiResponse([]), output: [] }
          : openaiResponse(next(headers["x-openai-subagent"]));
        for (const event of openaiEvents(answer)) socket.send(JSON.stringify(event));
        if (!isWarmUp) seen.push("websocket");
      });
    });
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}
