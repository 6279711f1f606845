// Integers that stand for a measurement, through a float scale or a polynomial. A value is a float
// or a BigInt, which JavaScript compares exactly with either.

import { isStorable, rawOf, storedOf } from "./codings.js";
import { nearestInteger, ratioOf, unscaled } from "./ratios.js";
import { Refusal, Unfit } from "./wording.js";

const DIGITS_OF_A_BOUND = 15;

function measurementOf({ coefficients, scale, offset }, stored) {
  const x = Number(stored);
  if (!coefficients) return x * scale + offset;
  return coefficients.reduceRight((value, coefficient) => value * x + coefficient);
}

export const decodeCalibrated = (form, raw) => measurementOf(form, storedOf(form.coding, raw));

export function encodeCalibrated(form, value) {
  const { coding } = form;
  if (form.slope === 0) {
    throw new Refusal("can't be written, since the polynomial both rises and falls; set the bits");
  }
  const ends = [coding.least, coding.most].map((stored) => measurementOf(form, stored));
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const allowed = [low, high].map((end) => Number(end.toPrecision(DIGITS_OF_A_BOUND))).join(" to ");
  if (Number.isNaN(value)) throw new Unfit("can't be stored", allowed);
  const stored = form.coefficients ? nearestOnCurve(form, value) : nearestOnLine(form, value);
  if (isStorable(coding, stored)) return rawOf(coding, stored);
  // Past 53 bits, the value that the last stored number reads as may itself round outwards.
  if (form.overflow === "saturate" || (low <= value && value <= high)) {
    return rawOf(coding, stored < coding.least ? coding.least : coding.most);
  }
  throw new Unfit("is out of range", allowed);
}

function nearestOnLine({ coding, scale, offset }, value) {
  // Only an integer that no float holds takes exact arithmetic, as in the codec.
  const isFloat = typeof value === "number" || Number(value) == value;
  if (!isFloat) return nearestInteger(unscaled(value, scale, offset));
  const steps = (Number(value) - offset) / scale;
  if (Number.isFinite(steps)) return nearestInteger(ratioOf(steps));
  return steps < 0 ? coding.least - 1n : coding.most + 1n;
}

/** The nearest stored number, or the one just past the end that `value` lies beyond. */
function nearestOnCurve(form, value) {
  const { least, most } = form.coding;
  const rising = (stored) => {
    // Past each end the curve may turn, so the last step is taken once more.
    if (stored < least) return 2 * rising(least) - rising(least + 1n);
    if (stored > most) return 2 * rising(most) - rising(most - 1n);
    return form.slope * measurementOf(form, stored);
  };
  const target = form.slope < 0 ? -value : value;
  const above = firstWhere((stored) => rising(stored) >= target, least, most + 1n);
  const short = Number(target) - rising(above - 1n);
  const past = rising(above) - Number(target);
  if (short === past) return above & ~1n;
  return short < past ? above - 1n : above;
}

/** Where something that is false and then true starts to hold; `end` if it never does. */
function firstWhere(holds, start, end) {
  while (start < end) {
    const middle = (start + end) >> 1n;
    if (holds(middle)) end = middle;
    else start = middle + 1n;
  }
  return start;
}
