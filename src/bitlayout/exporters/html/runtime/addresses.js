// Network addresses as text. `parse` gives the bytes, or null for text that is spelt another way.

import { bytesOfHex, bytesText } from "./bits.js";

const IPV6_GROUPS = 8;

/** The browser's own parser checks an IPv6 address, and gives it its shortest form. */
const shortestIpv6 = (text) => new URL(`http://[${text}]`).hostname.slice(1, -1);

function parseIpv6(text) {
  if (!/^[\w:.]+$/.test(text)) return null;
  let halves;
  try {
    halves = shortestIpv6(text).split("::");
  } catch {
    return null;
  }
  const [head, tail = []] = halves.map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(IPV6_GROUPS - head.length - tail.length).fill(""), ...tail];
  return bytesOfHex(groups.map((group) => group.padStart(4, "0")).join(""));
}

function parseIpv4(text) {
  const parts = text.split(".");
  const isByte = (part) => /^(0|[1-9]\d{0,2})$/.test(part) && Number(part) < 256;
  return parts.length === 4 && parts.every(isByte) ? Uint8Array.from(parts) : null;
}

function parseMac(text) {
  const isMac = /^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$/i.test(text);
  return isMac ? bytesOfHex(text.replace(/[:-]/g, "")) : null;
}

export const ADDRESSES = {
  ipv4: {
    advice: "an IPv4 address; write one such as 192.168.0.1",
    parse: parseIpv4,
    text: (bytes) => bytes.join("."),
  },
  ipv6: {
    advice: "an IPv6 address; write one such as fe80::1",
    parse: parseIpv6,
    text: (bytes) => shortestIpv6(bytesText(bytes, "").match(/.{4}/g).join(":")),
  },
  mac: {
    advice: "a MAC address; write one such as 02:00:5e:10:00:01",
    parse: parseMac,
    text: (bytes) => bytesText(bytes, ":"),
  },
};
