// Changes to a record. Each gives new bytes, with every checksum over the change up to date.

import { bitAt, setBit } from "./bits.js";
import { checksumOf, coversAny } from "./checksums.js";
import { Slot } from "./record.js";
import { faultsOf } from "./rules.js";
import { Refusal } from "./wording.js";

/**
 * Computes each checksum over the `changed` bits, inner ones first; `given` bits are kept.
 * A computed checksum joins both masks, since another may cover it.
 */
export function seal(scope, bytes, given, changed) {
  const { fields, rules } = scope.layout;
  for (const field of fields) {
    if (!field.inner?.hasChecksums || !scope.has(field, bytes)) continue;
    for (const slot of scope.slots(field)) seal(slot.inner, bytes, given, changed);
  }
  for (const { field, coverage } of rules) {
    if (!coverage || !scope.has(field, bytes)) continue;
    const slot = new Slot(scope, field, 0);
    if (slot.read(changed) || coversAny(coverage, scope.ownBytes(changed))) {
      slot.write(bytes, checksumOf(coverage, scope.ownBytes(bytes)), given);
      slot.mark(given);
      slot.mark(changed);
    }
  }
}

/** The new `bytes`, and in `given` the bits that were written or computed. */
function written(root, before, slot, raw) {
  const [bytes, given] = [before.slice(), new Uint8Array(before.length)];
  slot.write(bytes, raw);
  slot.mark(given);
  seal(root, bytes, given, given.slice());
  return { bytes, given };
}

export const withBits = (root, before, slot, raw) => written(root, before, slot, raw).bytes;

/** As an assignment to a record's field: what it breaks is refused, and other faults may stay. */
export function withField(root, before, slot, raw) {
  const { bytes, given } = written(root, before, slot, raw);
  const isBroken = (other) => {
    return [...faultsOf(root, before)].some((old) => !old.isAcross && old.slot.key === other.key);
  };
  for (const { slot: faulty, message, isChecksum, isAcross } of faultsOf(root, bytes)) {
    // Two fields that depend on each other can be changed in turn.
    if (isAcross && !faulty?.isWithin(slot)) continue;
    if (faulty.key === slot.key) throw new Refusal(message);
    // A field around this one may have a const. If that was broken already, this may be mending it.
    const breaksOuter = slot.isWithin(faulty) && !isBroken(faulty);
    if (breaksOuter || faulty.isWithin(slot) || (isChecksum && faulty.read(given))) {
      throw new Refusal(`${faulty.path} ${message}`);
    }
  }
  return bytes;
}

/**
 * Never refused, since the way from one valid value to another may lead through a wrong one. A
 * checksum that holds the bit is not computed again.
 */
export function withBitFlipped(root, before, bit) {
  const [bytes, changed] = [before.slice(), new Uint8Array(before.length)];
  const place = root.place(bit);
  setBit(bytes, place, !bitAt(bytes, place));
  setBit(changed, place, 1);
  const given = changed.slice();
  for (const slot of root.slotsAt(bit, before)) if (slot.isChecksum) slot.mark(given);
  seal(root, bytes, given, changed);
  return bytes;
}
