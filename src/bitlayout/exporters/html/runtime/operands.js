// The fields of a record, as an expression reads them.

import { onesIn } from "./bits.js";
import { textOf } from "./charsets.js";
import { decode, isMissing } from "./forms.js";
import { shown } from "./python_text.js";
import { Slot } from "./record.js";
import { counted } from "./wording.js";

/** An expression can't be worked out. */
export class NoValue extends Error {}

/** It reads a field that the record doesn't have, or whose value is missing. */
export class Absent extends NoValue {}

function checkedIndex(index, { count }, reading) {
  if (0 <= index && index < count) return Number(index);
  const elements = counted(count, "element");
  throw new NoValue(
    `the index in ${reading.text} is ${shown(index)}, but the array has ${elements}`,
  );
}

function valueIn(slot, bytes) {
  const raw = slot.read(bytes);
  if (isMissing(slot.field, raw)) throw new Absent();
  return decode(slot.field.form, raw);
}

function measureOfArray(reading, { scope, field }, bytes) {
  if (reading.measure === "len") return BigInt(field.count);
  const numbers = Array.from(scope.slots(field), (slot) => valueIn(slot, bytes));
  if (numbers.some((number) => number < 0n)) {
    throw new NoValue(`${reading.text} meets a negative number`);
  }
  return numbers.reduce((sum, number) => sum + onesIn(number), 0n);
}

/** `indices` take the place of the nulls in the reading's path. */
export function readOperand(reading, indices, root, bytes) {
  let slot;
  for (const step of reading.path) {
    if (step === null) {
      slot = new Slot(slot.scope, slot.field, checkedIndex(indices.shift(), slot.field, reading));
    } else {
      const scope = slot?.inner ?? root;
      slot = new Slot(scope, scope.layout.fieldsByName.get(step), 0);
      if (!scope.has(slot.field, bytes)) throw new Absent();
    }
  }
  if (slot.field.count && reading.path.at(-1) !== null) return measureOfArray(reading, slot, bytes);
  const value = valueIn(slot, bytes);
  if (reading.measure === "len") return BigInt(value.length);
  if (reading.type === "text") return textOf(value, slot.field.form.charset);
  if (reading.type !== "bytes") return value;
  return Array.from(value, (byte) => String.fromCharCode(byte)).join("");
}
