// Binary floating-point formats, encoded with one exact rounding.

import { absolute, bitLength, ones } from "./bits.js";
import { ratioOf, unscaled } from "./ratios.js";
import { Refusal, Unfit, floatText } from "./wording.js";

const DOUBLE = { fractionBits: 52n, leastExponent: -1074, leastNormalExponent: -1022 };

/** Made from its bits, since `**` need not be exact. */
function twoToThe(exponent) {
  const bits =
    exponent < DOUBLE.leastNormalExponent
      ? 1n << BigInt(exponent - DOUBLE.leastExponent)
      : BigInt(exponent - DOUBLE.leastNormalExponent + 1) << DOUBLE.fractionBits;
  return new Float64Array(BigUint64Array.of(bits).buffer)[0];
}

function sizeOfPattern({ fractionBits, bias, maxFinite, infinity }, magnitude) {
  if (magnitude > maxFinite) return magnitude === infinity ? Infinity : NaN;
  const exponent = Number(magnitude >> BigInt(fractionBits));
  const fraction = magnitude & ones(fractionBits);
  const isSubnormal = exponent === 0 && fractionBits > 0;
  if (isSubnormal) return Number(fraction) * twoToThe(1 - bias - fractionBits);
  return Number(fraction + (1n << BigInt(fractionBits))) * twoToThe(exponent - bias - fractionBits);
}

export function decodeFloat({ format, isScaled, scale, offset }, raw) {
  const size = sizeOfPattern(format, raw & ~format.signMask);
  const value = raw & format.signMask ? -size : size;
  return isScaled ? value * scale + offset : value;
}

/** `value` is a float or a BigInt. */
export function encodeFloat(form, value) {
  const { format } = form;
  if (Number.isNaN(value)) {
    if (format.nan) return format.nan;
    throw new Refusal(`can't be stored: ${format.name} has no NaN`);
  }
  const { isNegative, size } = signAndSize(form, value);
  const isZero = size?.[0] === 0n;
  if ((isNegative && !format.signMask) || (isZero && !format.fractionBits)) refuseFloat(form);
  const sign = isNegative ? format.signMask : 0n;
  if (isZero) return sign;
  if (!size && format.infinity) return sign | format.infinity;
  const magnitude = size ? roundedPattern(form, size, isNegative) : format.maxFinite + 1n;
  if (0n <= magnitude && magnitude <= format.maxFinite) return sign | magnitude;
  if (form.overflow === "error") refuseFloat(form);
  return sign | (magnitude < 0n ? 0n : format.maxFinite);
}

/** Of what is to be stored. The size is a ratio, or null for an infinity. */
function signAndSize({ isScaled, scale, offset }, value) {
  if (value === Infinity || value === -Infinity) {
    return { isNegative: value * scale < 0, size: null };
  }
  const [top, bottom] = isScaled ? unscaled(value, scale, offset) : ratioOf(value);
  const isNegative = top < 0n || (!isScaled && Object.is(value, -0));
  return { isNegative, size: [absolute(top), bottom] };
}

function refuseFloat(form) {
  const { signMask, maxFinite } = form.format;
  const ends = [signMask ? signMask | maxFinite : 0n, maxFinite].map((raw) =>
    decodeFloat(form, raw),
  );
  const [least, most] = [Math.min(...ends), Math.max(...ends)].map(floatText);
  throw new Unfit("is out of range", `${least} to ${most}`);
}

const shiftedUp = (number, shift) => number << BigInt(Math.max(shift, 0));

/** The pattern for top / bottom, as if exponents went on upwards; -1 if it is too small. */
function roundedPattern({ format: { fractionBits, bias }, rounding }, [top, bottom], isNegative) {
  const toNearest = rounding === "nearest_even";
  const awayFromZero = rounding === (isNegative ? "down" : "up");
  let exponent = bitLength(top) - bitLength(bottom);
  if (shiftedUp(top, -exponent) < shiftedUp(bottom, exponent)) exponent -= 1;
  if (fractionBits) exponent = Math.max(exponent, 1 - bias);
  else if (exponent < -bias) return toNearest || awayFromZero ? 0n : -1n;
  const scaled = shiftedUp(top, fractionBits - exponent);
  const unit = shiftedUp(bottom, exponent - fractionBits);
  // The leading one of the quotient carries into the exponent, hence the - 1.
  const below = (BigInt(exponent + bias - 1) << BigInt(fractionBits)) + scaled / unit;
  const rest = scaled % unit;
  const goesUp = toNearest ? 2n * rest + (below & 1n) > unit : awayFromZero && rest > 0n;
  return goesUp ? below + 1n : below;
}
