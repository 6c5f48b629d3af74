import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { Toolnines } from "../../src/sdk/index.ts";

export async function listen(answer) {
  const server = createServer(async (request, response) => answer(request, await text(request), response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Takes events by the service's own parser. `faults` are the statuses to answer with first. */
export async function collector(faults = []) {
  const [requests, events] = [[], []];
  const url = await listen(({ headers }, body, response) => {
    requests.push({ headers, body });
    if (faults.length > 0) return response.writeHead(faults.shift()).end("{}");
    const rejected = body.split("\n").flatMap((line, index) => {
      const { event, reason } = parseEvent(JSON.parse(line), Date.now());
      if (event) events.push(event);
      return event ? [] : { line: index + 1, reason };
    });
    response.end(JSON.stringify({ rejected }));
  });
  return { url, requests, events };
}

/** What most tests ask of each call, by id where the ids are the framework's. */
export const outcomes = (events) =>
  events
    .toSorted((a, b) => a.id.localeCompare(b.id))
    .map(({ id, tool, status, error }) => [id, tool, error?.class ?? error?.type ?? status].join(" "));

export async function testClient({ faults = [], ...options } = {}) {
  const { url, requests, events } = await collector(faults);
  const problems = [];
  const toolnines = new Toolnines({ url, onProblem: (problem) => problems.push(problem), ...options });
  onTestFinished(async () => void (await toolnines.close(0)));
  async function sent() {
    await toolnines.flush();
    return events;
  }
  return { toolnines, session: toolnines.session({ id: "s1" }), requests, problems, sent };
}
