// Bits, bytes and integers of any width. Every integer that a record holds is a BigInt.

export const ones = (width) => (1n << BigInt(width)) - 1n;

export const absolute = (number) => (number < 0n ? -number : number);

export const bitLength = (number) => (number ? number.toString(2).length : 0);

export const onesIn = (number) => BigInt(number.toString(2).replaceAll("0", "").length);

/** `BigInt` itself takes no sign before hex digits. */
export const bigInt = (text) => (text.startsWith("-") ? -BigInt(text.slice(1)) : BigInt(text));

export const bytesFor = (width) => Math.ceil(width / 8);

export function mirrored(number, width) {
  return BigInt(`0b${[...number.toString(2).padStart(width, "0")].reverse().join("")}`);
}

/** `0x00ff`, with a digit for every four of `width` bits. */
export function hexText(number, width = 1) {
  const digits = absolute(number)
    .toString(16)
    .padStart(Math.ceil(width / 4), "0");
  return `${number < 0n ? "-" : ""}0x${digits}`;
}

export function bytesText(bytes, separator = " ") {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(separator);
}

export function bytesOfHex(digits) {
  const bytes = new Uint8Array(digits.length / 2);
  return bytes.map((_, index) => parseInt(digits.slice(2 * index, 2 * index + 2), 16));
}

// A place is `8 * address + bit`. NOWHERE is that of padding which a nested record has only when it
// stands alone: it reads as 0, and a write to it does nothing.
export const NOWHERE = -8;

export const bitAt = (bytes, place) => (bytes[place >> 3] >> (place & 7)) & 1;

export function setBit(bytes, place, bit) {
  const mask = 1 << (place & 7);
  bytes[place >> 3] = bit ? bytes[place >> 3] | mask : bytes[place >> 3] & ~mask;
}

/** `width` bits, low one first, as little-endian bytes. */
export function gathered(width, bitOf) {
  const bytes = new Uint8Array(bytesFor(width));
  for (let bit = 0; bit < width; bit++) bytes[bit >> 3] |= bitOf(bit) << (bit & 7);
  return bytes;
}

// An order is the compiler's `ByteOrder`: byte k of an integer, counted from its low end, is at
// `k ^ flip` from one end of memory, and `reverse` says that this is the far end.
export const LITTLE = [false, 0];
export const BIG = [true, 0];

function byteAddress([reverse, flip], byte, size) {
  return reverse ? size - 1 - (byte ^ flip) : byte ^ flip;
}

/** A bit of an integer as a place in its bytes, or back. */
export const bitAddress = (order, bit, size) => 8 * byteAddress(order, bit >> 3, size) + (bit & 7);

/** Between memory order and the most significant byte first; it is its own inverse. */
function highByteFirst(order, bytes) {
  const size = bytes.length;
  return bytes.map((_, index) => bytes[byteAddress(order, size - 1 - index, size)]);
}

export const toInteger = (order, bytes) =>
  BigInt(`0x${bytesText(highByteFirst(order, bytes), "")}`);

export function toBytes(order, number, size) {
  return highByteFirst(order, bytesOfHex(number.toString(16).padStart(2 * size, "0")));
}

/** A set is a list of inclusive intervals. */
export const isAmong = (set, number) => set.some(([low, high]) => low <= number && number <= high);
