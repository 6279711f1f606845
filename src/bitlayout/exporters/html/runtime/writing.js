// The value to write to a register, as the codec's `write_value` gives it: it changes the fields
// that were edited since the register was read, and leaves the others as they are.

import { resetOf } from "./baseline.js";
import { bitAt, isAmong, ones, setBit } from "./bits.js";
import { storedOf } from "./codings.js";
import { seal } from "./edits.js";
import { faultsOf, faultText } from "./rules.js";
import { briefText } from "./spelling.js";

/** What the compiler's `access.py` says of a slot's field. It is empty for plain storage. */
export function behaviourOf(slot) {
  const { chain } = slot;
  const path = JSON.stringify(chain.map(({ field }) => field.name));
  return chain[0].scope.layout.behaviours.get(path) ?? {};
}

/** The bits whose writing does nothing, if those are the same whatever the field holds. */
export function idleBits(slot) {
  return { zeros: 0n, ones: ones(slot.field.width) }[behaviourOf(slot).writeBack];
}

/** The slots that were edited, and their bits in `given`. A view of those bits is not among them. */
function edits(leaves, { bytes, read, chosen }) {
  const given = new Uint8Array(bytes.length);
  const differences = bytes.map((byte, index) => byte ^ read[index]);
  const slots = [];
  for (const slot of leaves.toSorted((a, b) => a.field.width - b.field.width)) {
    const differs = !slot.isChecksum && slot.read(differences) & ~slot.read(given);
    if (!differs && !chosen.includes(slot.key)) continue;
    slots.push(slot);
    slot.mark(given);
  }
  return { slots, given };
}

function writeConst({ scope, field }, bytes, given) {
  const rule = scope.layout.rules.find((one) => one.kind === "const" && one.field === field);
  for (const [place, bit] of rule ? scope.patternBits(rule.pattern) : []) {
    if (!bitAt(given, place)) setBit(bytes, place, bit);
  }
}

/** Outside `given`, gives each field the bits whose writing changes nothing. */
function neutralise(scope, bytes, given, reset) {
  for (const slot of [...scope.presentSlots(bytes)]) {
    const { writeBack, relabelling } = behaviourOf(slot);
    if (idleBits(slot) !== undefined) {
      slot.write(bytes, idleBits(slot), given);
      continue;
    }
    if (writeBack === "reset" && reset) {
      slot.write(bytes, slot.read(reset), given);
      writeConst(slot, bytes, given);
    } else if (writeBack === "relabelled") {
      slot.write(bytes, relabelling.get(slot.read(bytes)) ?? slot.read(bytes), given);
    }
    // A write-only layout has just been given its reset, whole.
    if (slot.inner) neutralise(slot.inner, bytes, given, writeBack === "reset" ? null : reset);
  }
}

function idleWrite(root, edited, read, given) {
  const bytes = edited.slice();
  neutralise(root, bytes, given, resetOf(root, bytes));
  const changed = given.map((byte, index) => byte | (bytes[index] ^ read[index]));
  seal(root, bytes, given.slice(), changed);
  return bytes;
}

function whyNotWritten(slot, bytes) {
  const { isReadOnly, writable, writableText } = behaviourOf(slot);
  if (isReadOnly) return "is read-only, so it can't be written";
  const raw = slot.read(bytes);
  if (!writable || isAmong(writable, storedOf(slot.field.form.coding, raw))) return null;
  return `${briefText(slot.field, raw)} can't be written; allowed: ${writableText}`;
}

/**
 * `state` has the edited `bytes`, those that were `read`, and the keys of the slots that were
 * `chosen` to be written as they are. Gives the edited `slots`, and `bytes` or else a `refusal`.
 */
export function writeFor(root, state) {
  const leaves = [...root.leaves(state.bytes)];
  const { slots, given } = edits(leaves, state);
  const refused = (slot, message) => ({ slots, refusal: faultText({ slot, message }) });
  const edited = state.bytes.slice();
  for (const slot of slots) {
    // The page shows a label, so that is what was meant, whatever number it is written as.
    const relabelled = behaviourOf(slot).relabelling?.get(slot.read(edited));
    if (relabelled !== undefined) slot.write(edited, relabelled);
    const reason = whyNotWritten(slot, edited);
    if (reason) return refused(slot, reason);
  }
  for (const slot of leaves) {
    const { harm, isReadOnly } = behaviourOf(slot);
    if (!harm || slot.read(given) === ones(slot.field.width)) continue;
    return refused(
      slot,
      `${harm}; ${isReadOnly ? "write the whole register" : "give it a value too"}`,
    );
  }
  const bytes = idleWrite(root, edited, state.read, given);
  // What the register broke already is the hardware's affair.
  const unedited = idleWrite(root, state.read, state.read, new Uint8Array(bytes.length));
  const old = Array.from(faultsOf(root, unedited), faultText);
  const refusal = Array.from(faultsOf(root, bytes), faultText).find((text) => !old.includes(text));
  return refusal ? { slots, refusal } : { slots, bytes };
}
