// What a record is compared with: its reset or, if the layout states none, a new record.

import { bitAt, setBit } from "./bits.js";
import { seal } from "./edits.js";

function writePattern(scope, pattern, bytes, kept = null) {
  if (!pattern) return;
  for (const [place, bit] of scope.patternBits(pattern)) {
    if (!(kept && bitAt(kept, place))) setBit(bytes, place, bit);
  }
}

function writeReset(scope, bytes, arms) {
  writePattern(scope, scope.layout.reset, bytes);
  for (const field of scope.layout.varying) {
    if (!field.inner || !scope.has(field, arms)) continue;
    for (const slot of scope.slots(field)) writeReset(slot.inner, bytes, arms);
  }
}

/** A field's own default wins over those of the arms inside it, so it joins `kept`. */
function writeArmPresets(scope, bytes, arms, kept) {
  for (const field of scope.layout.varying) {
    if (!scope.has(field, arms)) continue;
    writePattern(scope, field.armPreset, bytes, kept);
    if (!field.inner) continue;
    const keptInside = kept.slice();
    const { ownDefault } = field;
    if (ownDefault) writePattern(scope, { ...ownDefault, bits: ownDefault.mask }, keptInside);
    for (const slot of scope.slots(field)) writeArmPresets(slot.inner, bytes, arms, keptInside);
  }
}

/** With the arms that the record `arms` holds; by default, with those that it chooses itself. */
export function resetOf(root, arms = null) {
  const bytes = new Uint8Array(root.layout.size);
  writeReset(root, bytes, arms ?? bytes);
  return bytes;
}

/** `arms` is as for `resetOf`. */
export function baselineOf(root, arms = null) {
  const { size, statesReset, preset, hasChecksums } = root.layout;
  if (statesReset) return resetOf(root, arms);
  const blank = () => new Uint8Array(size);
  const bytes = blank();
  writePattern(root, preset, bytes);
  writeArmPresets(root, bytes, arms ?? bytes, blank());
  if (hasChecksums) seal(root, bytes, blank(), blank().fill(0xff));
  return bytes;
}
