import { BlockList, isIP } from "node:net";

/** A URL's `hostname` keeps the brackets around an IPv6 address. */
export const withoutBrackets = (hostname: string): string => hostname.replace(/^\[(.*)\]$/, "$1");

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** Whether a host is an address in a range such as `10.0.0.0/8`. A name, or a malformed range, matches nothing. */
export function isInRange(hostname: string, range: string): boolean {
  const address = withoutBrackets(hostname);
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  if (!isIP(address) || !isIP(network) || Number(bits) > (isIP(network) === 6 ? 128 : 32)) return false;
  return rangesOf(range).check(address, familyOf(address));
}

function rangesOf(...ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [network = "", bits] = range.split("/");
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return list;
}

const LOOPBACK = rangesOf("127.0.0.0/8", "::1/128");
/** 100.64.0.0/10 is where Tailscale and several Kubernetes networks put their hosts. */
const PRIVATE = rangesOf("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7");

export function isLoopback(hostname: string): boolean {
  const address = withoutBrackets(hostname);
  return isIP(address) ? LOOPBACK.check(address, familyOf(address)) : address.toLowerCase() === "localhost";
}

/** On this machine or a private network. */
export const isPrivateAddress = (address: string): boolean =>
  isLoopback(address) || PRIVATE.check(address, familyOf(address));
