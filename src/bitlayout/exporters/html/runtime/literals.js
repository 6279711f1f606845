// Numbers and bytes as engineers type and paste them.

import { BIG, LITTLE, bitLength, bytesOfHex, toBytes } from "./bits.js";
import { Refusal, quoted } from "./wording.js";

const INTEGER = /^([+-]?)(0x[0-9a-f]+|0b[01]+|0o[0-7]+|0|[1-9]\d*)(u?ll?|l{0,2}u)?$/;
const VERILOG = /^(\d*)\s*'s?([bodh])\s*([0-9a-f]+)$/;
const VERILOG_PREFIXES = { b: "0b", o: "0o", d: "", h: "0x" };
const FLOAT = /^[+-]?(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?$/;
const NOT_FINITE = /^([+-]?)(nan|inf|infinity)$/;
export const WORD_BYTES = 4;

/** A minus sign copied from a datasheet is not the keyboard's. */
const tidied = (text) => text.trim().toLowerCase().replace(/^−/, "-").replaceAll("_", "");

/** `12`, `-0x1F`, `0b101`, `0o17`, `0x10UL` or `8'hA5`. */
export function parseInteger(text) {
  const tidy = tidied(text);
  const verilog = VERILOG.exec(tidy);
  if (verilog) return parseVerilog(text, ...verilog.slice(1));
  // C++ sets digits apart with ', and WinDbg with `.
  const [, sign, digits] = INTEGER.exec(tidy.replace(/\b['`](?=\w{3})/g, "")) ?? [];
  if (digits) return sign === "-" ? -BigInt(digits) : BigInt(digits);
  // One digit is the same in any base.
  if (/^[+-]?0+\d$/.test(tidy)) return BigInt(tidy);
  if (!tidy) throw new Refusal("write a number such as 12, 0x1F or 0b101");
  if (/^[0-9a-f]+$/.test(tidy)) {
    const decimal = /^\d+$/.test(tidy) ? ", or drop the leading zero for decimal" : "";
    throw new Refusal(`${quoted(text)} is ambiguous; start it with 0x for hex${decimal}`);
  }
  throw new Refusal(`${quoted(text)} is not an integer; write one such as 12, 0x1F or 0b101`);
}

function parseVerilog(text, size, base, digits) {
  const literal = VERILOG_PREFIXES[base] + digits;
  if (!/^(0x\w+|0b[01]+|0o[0-7]+|\d+)$/.test(literal) || (base === "d" && /\D/.test(digits))) {
    throw new Refusal(`${quoted(text)} has a digit that its base lacks`);
  }
  const number = BigInt(literal);
  if (size && bitLength(number) > Number(size)) {
    throw new Refusal(`${quoted(text)} does not fit its own ${size} bits`);
  }
  return number;
}

/** Whether it can only be meant as a number, even if it is a wrong one. */
export const startsAsInteger = (text) => /^[+-]?(\d+$|0[xbo]|\d+u?l*$|\d*\s*')/.test(tidied(text));

/** A float, or else a BigInt, so that an integer of any size is rounded only once. */
export function parseReal(text) {
  const tidy = tidied(text);
  const [, sign, word] = NOT_FINITE.exec(tidy) ?? [];
  if (word === "nan") return NaN;
  if (word) return sign === "-" ? -Infinity : Infinity;
  // An integer has no negative zero.
  if (/^-0+$/.test(tidy)) return -0;
  if (FLOAT.test(tidy)) {
    if (Number.isFinite(Number(tidy))) return Number(tidy);
    throw new Refusal(`${quoted(text)} is too large for a float`);
  }
  if (/^[+-]?[\d'][\w']*$/.test(tidy)) return parseInteger(text);
  if (/^[+-]?\d[\d.]*,\d/.test(tidy)) {
    throw new Refusal(
      `${quoted(text)} has a comma; write a decimal point, and no mark for thousands`,
    );
  }
  throw new Refusal(`${quoted(text)} is not a number; write one such as 12, 0x1F or 0.25`);
}

function hexGroups(text) {
  const body = tidied(text)
    .replace(/^[{[]|[}\]]$/g, "")
    .replaceAll("\\x", " 0x");
  return body.split(/[\s:,]+|\b-\b/).filter(Boolean);
}

/** Hex bytes in memory order: run together, or set apart by spaces, colons, commas or dashes. */
export function parseBytes(text) {
  const groups = hexGroups(text);
  const digitsOf = (group) => {
    const digits = group.replace(/^0x/, "");
    if (/^[0-9a-f]$/.test(digits) && (groups.length > 1 || digits !== group)) return `0${digits}`;
    if (!/^[0-9a-f]+$/.test(digits) || digits.length % 2) {
      throw new Refusal(`${quoted(group)} is not hex bytes; write two digits a byte, as in 45 00`);
    }
    if (digits.length > 2 && groups.length > 1 && digits !== group) {
      throw new Refusal(`${quoted(group)} is a word, whose byte order is unknown; write bytes`);
    }
    return digits;
  };
  return bytesOfHex(groups.map(digitsOf).join(""));
}

export function looksLikeWords(text) {
  const groups = hexGroups(text);
  return groups.length > 1 && groups.every((group) => /^(0x)?[0-9a-f]{8}$/.test(group));
}

export const wordOrder = (layout) => (layout.bigEndian ? BIG : LITTLE);

/** The bytes of 32-bit hex words in memory order, as logs print descriptors. */
export function parseWords(text, order) {
  const bytesOf = (word) => {
    const [, digits] = /^(?:0x)?([0-9a-f]{1,8})$/.exec(word) ?? [];
    if (!digits)
      throw new Refusal(`${quoted(word)} is not a 32-bit word; write up to 8 hex digits`);
    return [...toBytes(order, BigInt(`0x${digits}`), WORD_BYTES)];
  };
  return Uint8Array.from(hexGroups(text).flatMap(bytesOf));
}
