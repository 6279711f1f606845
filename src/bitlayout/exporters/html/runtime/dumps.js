// A record in a tool's output: lines of hex after offsets, as GDB, xxd, tcpdump and Wireshark print
// them, or a frame of candump.

import { bytesOfHex, hexText } from "./bits.js";
import { holdsAddress } from "./catalog.js";
import { Refusal, counted, quoted } from "./wording.js";

// `0x10:`, `0x10 <name+4>:`, `40000000 =` or `DW1:`. Without the mark, it may be data.
const OFFSET =
  /^\s*(?:\[[\d. ]+\]\s+)?(?:\+?0x|c?dw ?)?([\da-f]+)(?:(\s*<.*?>:|:|\s=)(?=\s)|(?=\s+\S))/i;
const GROUP = /\s+(0x)?((?:[\da-f]{2})+)(?=\s|$)/giy;
const TCPDUMP_OFFSET = /^\s*0x[\da-f]{4}:/i;
const CAN_FRAMES = [
  /(?<!\S)([\da-f]{3}|[\da-f]{8})\s+\[\d+\]((?:\s+[\da-f]{2}(?!\S))*)/i,
  /(?<!\S)([\da-f]{3}|[\da-f]{8})#(?:#[\da-f])?((?:[\da-f]{2}\.?)*)(?!\S)/i,
];

/** Tools differ in what stands for a space or an unprintable byte, so only the rest are compared. */
const visible = (text) => text.replace(/[^!-~]|[.|]/g, "");

const inMemory = (groups, isLittle) => {
  return groups.flatMap((group) => (isLittle ? group.toReversed() : group));
};

function spells(characters, groups, isLittle) {
  const text = String.fromCharCode(...inMemory(groups, isLittle));
  const isLongEnough = characters.trim().length >= text.replaceAll(" ", "").length;
  return isLongEnough && visible(characters) === visible(text);
}

/** A line's groups of bytes, in the order printed, and the column of `characters` after them. */
function readLine(line) {
  const [start, offset, mark] = OFFSET.exec(line) ?? [];
  if (!start) return null;
  const rest = line.slice(start.length);
  const found = [...rest.matchAll(GROUP)];
  if (found.length === 0) return null;
  const cutAfter = (count) => ({
    groups: found.slice(0, count).map((match) => [...bytesOfHex(match[2])]),
    characters: rest.slice(found[count - 1].index + found[count - 1][0].length).trimEnd(),
  });
  // Characters such as `1234` look like one more group.
  const cuts = found.slice(-8).map((_, index) => cutAfter(found.length - index));
  const hasColumn = ({ groups, characters }) => {
    const isApart = characters.startsWith("  ") || characters.startsWith(" |");
    return isApart && [false, true].some((isLittle) => spells(characters, groups, isLittle));
  };
  const cut = cuts.find(hasColumn) ?? cuts[0];
  // Wireshark and hexdump set a wide gap after the offset, and narrow ones between bytes.
  const standsOut = offset.length >= 4 && /^\s{2,}\S\S( \S|$)/.test(rest);
  return {
    ...cut,
    line,
    offset,
    isSure: Boolean(mark) || standsOut,
    isNumbers: Boolean(found[0][1]),
  };
}

/** Offsets count bytes or words, in hex or in decimal. */
function follows(row, before) {
  const steps = [before.groups.flat().length, before.groups.length].map(BigInt);
  const isDecimal = /^\d+$/.test(row.offset + before.offset);
  return ["0x", ...(isDecimal ? [""] : [])].some((base) => {
    return steps.includes(BigInt(base + row.offset) - BigInt(base + before.offset));
  });
}

/** Whether each group is a little-endian number, and not bytes in memory order. */
function isLittleEndian(rows, layout) {
  const [{ line, groups, isNumbers }] = rows;
  const size = groups[0].length;
  if (size === 1) return false;
  // Between bars, pyOCD's characters follow its digits whatever the order in memory.
  const telling = rows.filter(({ characters }) => /^\s+[^\s|]/.test(characters));
  const orders = [false, true].filter((isLittle) => {
    return telling.every((row) => spells(row.characters, row.groups, isLittle));
  });
  if (orders.length === 1) return orders[0];
  if (isNumbers || size > 2) return !layout.bigEndian;
  const isXxd = telling.length > 0 && !line.trimStart().startsWith("0x");
  if (layout.bigEndian || isXxd || TCPDUMP_OFFSET.test(line)) return false;
  throw new Refusal("these may be 16-bit words or pairs of bytes; dump bytes or 32-bit words");
}

function readListing(lines, layout) {
  const rows = lines.map(readLine);
  // A prompt or a summary may come before, and a prompt or hexdump's last offset after.
  const first = rows.findIndex((row) => row?.isSure);
  const listing =
    first < 0 ? rows : rows.slice(first, rows.findLastIndex((row) => row?.isSure) + 1);
  const gap = listing.findIndex((row, at) => !row || (at > 0 && !follows(row, listing[at - 1])));
  const unread = listing.find((row) => /^ ?\S/.test(row?.characters.replace(/^ \|.*/, "") ?? ""));
  if (first < 0 && (gap >= 0 || unread || listing.length < 2)) return null;
  if (unread) throw new Refusal(`${quoted(unread.characters.trim())} is not hex`);
  if (gap >= 0) {
    throw new Refusal(`${quoted(lines[first + gap].trim())} does not follow the line before it`);
  }
  const isLittle = isLittleEndian(listing, layout);
  const bytes = Uint8Array.from(listing.flatMap(({ groups }) => inMemory(groups, isLittle)));
  return { bytes, address: BigInt(`0x${listing[0].offset}`) };
}

function readFrame(lines, entry) {
  const frames = lines.flatMap((line) => CAN_FRAMES.map((form) => form.exec(line))).filter(Boolean);
  if (frames.length === 0) return null;
  const idOf = (frame) => BigInt(`0x${frame[1]}`);
  const own = frames.filter((frame) => !entry?.isId || holdsAddress(entry, idOf(frame)));
  if (own.length === 0) {
    const [found, wanted] = [idOf(frames[0]), entry.address].map((id) => hexText(id));
    throw new Refusal(`that frame has the id ${found}, and this message has ${wanted}`);
  }
  if (own.length > 1) throw new Refusal(`holds ${counted(own.length, "frame")}; paste one`);
  return { bytes: bytesOfHex(own[0][2].replace(/[\s.]/g, "")) };
}

/**
 * The `bytes` of an item's record, and a `note` if the dump has more; null if the text is no dump.
 * A register is taken from its own address, if the dump has that.
 */
export function readDump(text, item) {
  const { layout, address: own } = item;
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const dump = readFrame(lines, item) ?? readListing(lines, layout);
  if (!dump) return null;
  const { bytes, address } = dump;
  if (bytes.length <= layout.size) return { bytes };
  const offset = item.isInBytes && address !== undefined ? Number(own - address) : 0;
  const start = 0 <= offset && offset + layout.size <= bytes.length ? offset : 0;
  const which = start > 0 ? `those at ${hexText(own)}` : `the first ${layout.size}`;
  const note = `The dump has ${counted(bytes.length, "byte")}; these are ${which}.`;
  return { bytes: bytes.slice(start, start + layout.size), note };
}
