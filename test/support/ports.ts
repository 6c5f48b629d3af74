import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";

export async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** For a program that must be told its port, or must come back on the same one. */
export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}
