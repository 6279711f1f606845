// Where a plan's fields are. Everything is read and written in the bytes of the outermost record,
// one bit at a time, so nesting is no more than a chain of functions from a bit to its place.

import {
  LITTLE,
  NOWHERE,
  bitAddress,
  bitAt,
  bytesFor,
  gathered,
  isAmong,
  setBit,
  toBytes,
  toInteger,
} from "./bits.js";
import { storedOf } from "./codings.js";

/** One use of a layout: the outermost record, or the one in the slot `holder`. */
export class Scope {
  constructor(layout, holder = null) {
    this.layout = layout;
    this.holder = holder;
  }

  /** A bit of this record's integer as a bit of its holder's raw integer. */
  toHolder(bit) {
    const { order, size, pad } = this.layout;
    const { innerOrder } = this.holder.field;
    return innerOrder ? bitAddress(innerOrder, bitAddress(order, bit, size), size) : bit - pad;
  }

  fromHolder(bit) {
    const { order, size, pad } = this.layout;
    const { innerOrder } = this.holder.field;
    return innerOrder ? bitAddress(order, bitAddress(innerOrder, bit, size), size) : bit + pad;
  }

  /** The place of a bit of this record's integer. */
  place(bit) {
    if (this.holder) return this.holder.place(this.toHolder(bit));
    return bitAddress(this.layout.order, bit, this.layout.size);
  }

  /** Between a bit of this record's integer and its number in the datasheet, either way. */
  renumbered(bit) {
    return this.layout.msb0 ? 8 * this.layout.size - 1 - bit : bit;
  }

  /** This record's own bytes, as they would lie in memory if it stood alone. */
  ownBytes(bytes) {
    if (!this.holder) return bytes;
    const { order, size } = this.layout;
    return gathered(8 * size, (place) => bitAt(bytes, this.place(bitAddress(order, place, size))));
  }

  /** Whether the record holds the field's arm. */
  has(field, bytes) {
    return field.when.every(([name, numbers]) => {
      const selector = this.layout.selectors.get(name);
      const raw = new Slot(this, selector, 0).read(bytes);
      return isAmong(numbers, storedOf(selector.form.coding, raw));
    });
  }

  *slots(field) {
    for (let element = 0; element < (field.count ?? 1); element++) {
      yield new Slot(this, field, element);
    }
  }

  *presentSlots(bytes) {
    for (const field of this.layout.fields) if (this.has(field, bytes)) yield* this.slots(field);
  }

  /** The slots that hold a value in this record, at any depth. */
  *leaves(bytes) {
    for (const slot of this.presentSlots(bytes)) yield* slot.inner?.leaves(bytes) ?? [slot];
  }

  /** Each bit that a pattern states, as its place and its value. */
  *patternBits({ start, mask, bits }) {
    for (let bit = 0; bit < 8 * mask.length; bit++) {
      if (bitAt(mask, bit)) yield [this.place(start + bit), bitAt(bits, bit)];
    }
  }

  /** The innermost slots that hold a bit of this record's integer: one for each view. */
  *slotsAt(bit, bytes) {
    for (const field of this.layout.fields) {
      const found = field.start <= bit && bit < field.end && locate(field, bit);
      if (!found || !this.has(field, bytes)) continue;
      const slot = new Slot(this, field, found.element);
      if (field.inner) yield* slot.inner.slotsAt(slot.inner.fromHolder(found.rawBit), bytes);
      else yield slot;
    }
  }
}

/** Which element of a field holds a bit of the record's integer, and as which of its raw bits. */
function locate({ pieces, count = 1, step }, bit) {
  let below = 0;
  for (const [start, width] of pieces) {
    // Elements go up from the first, or down where the step is negative.
    const distance = step < 0 ? start + width - 1 - bit : bit - start;
    const element = step ? Math.floor(distance / Math.abs(step)) : 0;
    const offset = bit - start - element * (step ?? 0);
    if (0 <= element && element < count && 0 <= offset && offset < width) {
      return { element, rawBit: below + offset };
    }
    below += width;
  }
  return null;
}

/** One element of one field in one scope. */
export class Slot {
  constructor(scope, field, element) {
    this.scope = scope;
    this.field = field;
    this.element = element;
    this.inner = field.inner ? new Scope(field.inner, this) : null;
  }

  get name() {
    return this.field.count ? `${this.field.name}[${this.element}]` : this.field.name;
  }

  /** For people: `path[1].x`. */
  get path() {
    return this.scope.holder ? `${this.scope.holder.path}.${this.name}` : this.name;
  }

  /** For maps. A name may hold dots and brackets, so two slots can have one path, but not one key. */
  get key() {
    return `${this.scope.holder?.key ?? ""}/${this.field.index}.${this.element}`;
  }

  /** The slots that lead to this one, outermost first, and then itself. */
  get chain() {
    return [...(this.scope.holder?.chain ?? []), this];
  }

  /** Whether this is `other`, or lies inside it. */
  isWithin(other) {
    return `${this.key}/`.startsWith(`${other.key}/`);
  }

  /** Whether both are elements of one field in one scope. */
  isOfField(other) {
    return this.field === other.field && this.scope.holder?.key === other.scope.holder?.key;
  }

  get isChecksum() {
    return this.scope.layout.rules.some(({ field, coverage }) => coverage && field === this.field);
  }

  /** Whether a `when` names it, in its own layout or in one around that. */
  get isSelector() {
    return this.chain.some(({ scope }, level, chain) => {
      const names = chain.slice(level).map(({ name }) => name);
      return scope.layout.selectors.has(names.join("."));
    });
  }

  /** A raw bit as a bit of its scope's integer; null if the field has no such bit. */
  scopeBit(rawBit) {
    const { pieces, step = 0 } = this.field;
    if (rawBit < 0) return null;
    for (const [start, width] of pieces) {
      if (rawBit < width) return start + rawBit + this.element * step;
      rawBit -= width;
    }
    return null;
  }

  place(rawBit) {
    const bit = this.scopeBit(rawBit);
    return bit === null ? NOWHERE : this.scope.place(bit);
  }

  read(bytes) {
    return toInteger(
      LITTLE,
      gathered(this.field.width, (bit) => bitAt(bytes, this.place(bit))),
    );
  }

  /** Bits that are set in `kept` stay as they are. */
  write(bytes, raw, kept = null) {
    const rawBytes = toBytes(LITTLE, raw, bytesFor(this.field.width));
    for (let bit = 0; bit < this.field.width; bit++) {
      const place = this.place(bit);
      if (!(kept && bitAt(kept, place))) setBit(bytes, place, bitAt(rawBytes, bit));
    }
  }

  /** Sets this slot's bits in `marks`, which is as long as the record. */
  mark(marks) {
    for (let bit = 0; bit < this.field.width; bit++) setBit(marks, this.place(bit), 1);
  }
}
