// Between raw bits and values, for each of the compiler's fast forms. A value is a BigInt, a float,
// or for bytes and text a Uint8Array. A refusal's message is made to follow the value.

import { absolute, bitLength, isAmong, toBytes, toInteger } from "./bits.js";
import { decodeCalibrated, encodeCalibrated } from "./calibrations.js";
import { hasValidBits, isStorable, rawOf, storedOf } from "./codings.js";
import { decodeFloat, encodeFloat } from "./floats.js";
import { decodeText, encodeText } from "./texts.js";
import { Refusal, Unfit, clipped, counted } from "./wording.js";

function encodeInteger({ coding, scale, offset }, value) {
  const stored = (value - offset) / scale;
  if (stored * scale + offset === value && isStorable(coding, stored)) return rawOf(coding, stored);
  const ends = [coding.least * scale + offset, coding.most * scale + offset];
  const [low, high] = scale < 0n ? ends.reverse() : ends;
  const fault = low <= value && value <= high ? "off the grid" : "out of range";
  const steps = absolute(scale) === 1n ? "" : ` in steps of ${absolute(scale)}`;
  throw new Unfit(`is ${fault}`, `${clipped(`${low}`)} to ${clipped(`${high}`)}${steps}`);
}

function encodeBool(_, value) {
  if (value === 0n || value === 1n) return value;
  throw new Refusal("is not a bool; allowed: true, false, 0 or 1");
}

function encodePowerOfTwo({ coding }, value) {
  const exponent = BigInt(bitLength(absolute(value)) - 1);
  const isPower = value > 0n && value === 1n << exponent;
  if (isPower && exponent <= coding.most) return exponent;
  const fault = isPower ? "out of range" : "not a power of two";
  throw new Unfit(`is ${fault}`, `powers of two from 1 to 2^${coding.most}`);
}

function encodeBytes({ order, size }, bytes) {
  if (bytes.length === size) return toInteger(order, bytes);
  throw new Refusal(`is ${counted(bytes.length, "byte")}; give exactly ${size}`);
}

const FORMS = {
  integer: {
    decode: ({ coding, scale, offset }, raw) => storedOf(coding, raw) * scale + offset,
    encode: encodeInteger,
  },
  bool: { decode: (_, raw) => (raw ? 1n : 0n), encode: encodeBool },
  powerOfTwo: { decode: (_, raw) => 1n << raw, encode: encodePowerOfTwo },
  scaled: { decode: decodeCalibrated, encode: encodeCalibrated },
  polynomial: { decode: decodeCalibrated, encode: encodeCalibrated },
  float: { decode: decodeFloat, encode: encodeFloat },
  bytes: { decode: ({ order, size }, raw) => toBytes(order, raw, size), encode: encodeBytes },
  text: { decode: decodeText, encode: encodeText },
};

export const decode = (form, raw) => FORMS[form.kind].decode(form, raw);

export const encode = (form, value) => FORMS[form.kind].encode(form, value);

export function isMissing({ missing, form }, raw) {
  if (!missing) return false;
  return isAmong(missing, storedOf(form.coding, raw)) && hasValidBits(form.coding, raw);
}

/** The bits of the least missing number. */
export const missingRaw = ({ missing, form }) => rawOf(form.coding, missing[0][0]);
