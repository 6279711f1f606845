// Between a field's raw bits and the text of its value.

import { ADDRESSES } from "./addresses.js";
import { BIG, absolute, bitLength, bytesText, hexText, ones, toBytes, toInteger } from "./bits.js";
import { escapedText, parseEscaped } from "./escapes.js";
import { decode, encode, isMissing, missingRaw } from "./forms.js";
import { parseBytes, parseInteger, parseReal, startsAsInteger } from "./literals.js";
import { suggestion } from "./suggestions.js";
import { Refusal, Unfit, clipped, floatText, quoted } from "./wording.js";

const MISSING = "missing";
const WIDEST_DECIMAL = 64;
const TRUSTED_DIGITS = 13;
// A multiplication, an addition and their decimal operands each round once.
const NOISE = 4 * Number.EPSILON;

/** 0.3 for 3 * 0.1, which is 0.30000000000000004. A float that is stored is left as it is. */
function withoutNoise(form, value) {
  if (form.isScaled === false || !value || !Number.isFinite(value)) return value;
  const largestTerm = Math.max(Math.abs(value), Math.abs(form.coefficients?.[0] ?? form.offset));
  const magnitude = (number) => Math.ceil(Math.log10(Math.abs(number)));
  const digits = TRUSTED_DIGITS - (magnitude(largestTerm) - magnitude(value));
  const rounded = digits < 1 ? 0 : Number(value.toPrecision(digits));
  // Two stored numbers must never look alike.
  const noise = Math.min(NOISE * largestTerm, Math.abs(form.scale ?? 1) / 4);
  return Math.abs(rounded - value) <= noise ? rounded : value;
}

export function integerText({ display, width }, value) {
  if (display === "hex") return hexText(value, width);
  if (display === "binary") {
    return `${value < 0n ? "-" : ""}0b${absolute(value).toString(2).padStart(width, "0")}`;
  }
  const isLong = display !== "decimal" && bitLength(absolute(value)) > WIDEST_DECIMAL;
  return isLong ? hexText(value) : String(value);
}

/** What `parseValue` reads back. A nested layout's value is its raw integer. */
export function valueText(field, raw) {
  const { form } = field;
  if (!form) return hexText(raw, field.width);
  if (isMissing(field, raw)) return MISSING;
  const value = decode(form, raw);
  const address = ADDRESSES[field.display];
  switch (form.kind) {
    case "bool":
      return value ? "true" : "false";
    case "integer":
    case "powerOfTwo":
      return address?.text(toBytes(BIG, value, field.width / 8)) ?? integerText(field, value);
    case "bytes":
      return address?.text(value) ?? bytesText(value);
    case "text":
      return escapedText(value, form.charset);
    default:
      return floatText(withoutNoise(form, value));
  }
}

/** The first label of these bits, if they have one. */
export function labelOf(field, raw) {
  if (!field.labels) return undefined;
  const value = decode(field.form, raw);
  return field.labels.find(([, number]) => number === value)?.[0];
}

/** The label or else the value, in few characters. */
export const briefText = (field, raw) => clipped(labelOf(field, raw) ?? valueText(field, raw));

/** The raw bits for a typed value. */
export function parseValue(field, text) {
  const { form } = field;
  if (!form) return parseRaw(field.width, text);
  const word = text.trim();
  const labelled = field.labels?.find(([label]) => label === word)?.[1];
  if (labelled === undefined && field.missing && word.toLowerCase() === MISSING) {
    return missingRaw(field);
  }
  const value = labelled ?? typedValue(field, text);
  try {
    const raw = encode(form, value);
    if (isMissing(field, raw)) {
      throw new Refusal(`would be stored as ${hexText(raw)}, which means ${MISSING}`);
    }
    return raw;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const isNarrower = error instanceof Unfit && field.allowed;
    const { message } = isNarrower ? new Unfit(error.fault, field.allowed) : error;
    throw new Refusal(`${quoted(text)} ${message}`);
  }
}

/** An address may also be typed as the number or the bytes that it is. */
function typedAddress({ form, display }, text) {
  const { parse, advice } = ADDRESSES[display];
  const bytes = parse(text.trim());
  if (bytes) return form.kind === "bytes" ? bytes : toInteger(BIG, bytes);
  if (form.kind !== "bytes" && startsAsInteger(text)) return parseInteger(text);
  const digits = text.replace(/0x|\\x|[^\w.]/gi, "");
  if (form.kind === "bytes" && digits.length === 2 * form.size && /^[\da-f]+$/i.test(digits)) {
    return parseBytes(text);
  }
  throw new Refusal(`${quoted(text)} is not ${advice}`);
}

function typedBool(text) {
  const place = ["false", "true"].indexOf(text.trim().toLowerCase());
  if (place >= 0) return BigInt(place);
  if (startsAsInteger(text)) return parseInteger(text);
  throw new Refusal(`${quoted(text)} is not a bool; allowed: true, false, 0 or 1`);
}

function typedInteger({ form, labels }, text) {
  if (labels && !startsAsInteger(text)) {
    const names = labels.map(([label]) => label);
    throw new Refusal(`${quoted(text)} is not a label; ${suggestion(text.trim(), names)}`);
  }
  // Clocks and counters in BCD are written with their leading zeros.
  const isDigits = form.coding.code === "bcd" && /^\d+$/.test(text.trim());
  return isDigits ? BigInt(text) : parseInteger(text);
}

function typedValue(field, text) {
  if (field.display in ADDRESSES) return typedAddress(field, text);
  switch (field.form.kind) {
    case "bool":
      return typedBool(text);
    case "integer":
    case "powerOfTwo":
      return typedInteger(field, text);
    case "bytes":
      return parseBytes(text);
    case "text":
      return parseEscaped(text, field.form.charset);
    default:
      return parseReal(text);
  }
}

/** Typed bits, which must fit `width`. */
export function parseRaw(width, text) {
  const raw = parseInteger(text);
  if (raw >= 0n && bitLength(raw) <= width) return raw;
  const most = width > WIDEST_DECIMAL ? `2^${width} - 1` : hexText(ones(width));
  throw new Refusal(`${quoted(text)} does not fit ${width} bits; allowed: 0 to ${most}`);
}
