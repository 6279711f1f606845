// Runs the compiler's list of rules. A fault has a `slot` and a `message`, and if only one value
// would be right, its raw bits as `wanted`. A broken `requires` is a fault of its whole layout: it
// `isAcross` fields, and its slot is the one that holds the layout, or null.

import { LITTLE, bitAt, gathered, hexText, isAmong, toInteger } from "./bits.js";
import { isText } from "./charsets.js";
import { checksumOf } from "./checksums.js";
import { hasValidBits, storedOf } from "./codings.js";
import { breachOf } from "./expressions.js";
import { decode } from "./forms.js";
import { briefText } from "./spelling.js";

function* againstConst({ pattern }, slot, bytes) {
  const { field } = slot;
  const wantedBit = (rawBit) => {
    const bit = slot.scopeBit(rawBit) - pattern.start;
    return bitAt(pattern.mask, bit) ? bitAt(pattern.bits, bit) : bitAt(bytes, slot.place(rawBit));
  };
  const [raw, wanted] = [slot.read(bytes), toInteger(LITTLE, gathered(field.width, wantedBit))];
  if (raw === wanted) return;
  let texts = [raw, wanted].map((bits) => briefText(field, bits));
  // Other bits may read the same, as for a NaN or a negative zero.
  if (texts[0] === texts[1]) texts = [raw, wanted].map((bits) => hexText(bits));
  yield { slot, wanted, message: `is ${texts[0]}, but must be ${texts[1]}` };
}

function* againstValidBits({ flaw }, slot, bytes) {
  const raw = slot.read(bytes);
  const { form } = slot.field;
  if (form.charset) {
    if (!isText(decode(form, raw), form.charset))
      yield { slot, message: `is not ${form.charset.name}` };
  } else if (!hasValidBits(form.coding, raw)) {
    yield { slot, message: `${hexText(raw)} ${flaw}` };
  }
}

function* againstAmong({ allowed, wanted }, slot, bytes) {
  const raw = slot.read(bytes);
  if (isAmong(allowed, storedOf(slot.field.form.coding, raw))) return;
  yield { slot, message: `is ${briefText(slot.field, raw)}, but must be ${wanted}` };
}

function* againstChecksum({ coverage }, slot, bytes) {
  const [raw, wanted] = [slot.read(bytes), checksumOf(coverage, slot.scope.ownBytes(bytes))];
  if (raw === wanted) return;
  const { name, width } = coverage.algorithm;
  const [stored, computed] = [raw, wanted].map((bits) => hexText(bits, width));
  const message = `is ${stored}, but the checksum (${name}) computes to ${computed}`;
  yield { slot, wanted, message, isChecksum: true };
}

const RULES = {
  const: againstConst,
  validBits: againstValidBits,
  among: againstAmong,
  checksum: againstChecksum,
  inner: (_, slot, bytes) => faultsOf(slot.inner, bytes),
};

export const faultText = ({ slot, message }) => (slot ? `${slot.path}: ${message}` : message);

/** In the order in which the codec finds them. */
export function* faultsOf(scope, bytes) {
  for (const rule of scope.layout.rules) {
    if (rule.kind === "requires") {
      const message = breachOf(rule, scope, bytes);
      if (message) yield { slot: scope.holder, message, isAcross: true };
    } else if (scope.has(rule.field, bytes)) {
      for (const slot of scope.slots(rule.field)) yield* RULES[rule.kind](rule, slot, bytes);
    }
  }
}
