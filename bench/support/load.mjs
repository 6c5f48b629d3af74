import { Agent, request } from "node:http";
import { bodyMaker } from "./calls.mjs";

/** Posts as fast as it is answered, until `isOver(events, seconds)`. Gives the events that were acknowledged. */
export async function load(url, { size, connections, isOver, nextBody = bodyMaker(size) }) {
  const agent = new Agent({ keepAlive: true });
  const post = (body) =>
    new Promise((resolve, reject) => {
      const sending = request(`${url}/v1/events`, { method: "POST", agent }, async (response) => {
        resolve({ status: response.statusCode, text: `${Buffer.concat(await response.toArray())}` });
      });
      sending.on("error", reject).end(body);
    });
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  let events = 0;
  const sender = async () => {
    while (!isOver(events, seconds())) {
      const { status, text } = await post(nextBody());
      if (status !== 200 || /"rejected":\[\{/.test(text)) throw new Error(`${status}: ${text.slice(0, 300)}`);
      events += size;
    }
  };
  await Promise.all(Array.from({ length: connections }, sender));
  agent.destroy();
  return { events, seconds: seconds() };
}
