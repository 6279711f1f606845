// The record that a register's page shows. Every part of the page reads it, and redraws when it
// changes.

import { baselineOf } from "../runtime/baseline.js";
import { Scope } from "../runtime/record.js";
import { faultsOf } from "../runtime/rules.js";
import { writeFor } from "../runtime/writing.js";

/** The state of a record that is as it was read: pasted, linked to, or at its reset. */
export const asRead = (bytes) => ({ bytes, read: bytes, chosen: [] });

export class Sheet {
  constructor(layout) {
    this.layout = layout;
    this.root = new Scope(layout);
    this.baselineName = layout.statesReset ? "Reset" : "Default";
    this.start = baselineOf(this.root);
    this.listeners = [];
    // The editors whose text was refused, and so is not in the record.
    this.refused = new Set();
    this.show(asRead(this.start));
  }

  /** `listener` runs now, and after each change with the `cause` that `show` was given. */
  follow(listener) {
    this.listeners.push(listener);
    listener({});
  }

  get bytes() {
    return this.state.bytes;
  }

  /** `cause` may have the `editor` that made the change, and the `slots` that it was made to. */
  edit(bytes, cause) {
    this.show({ ...this.state, bytes }, cause);
  }

  /** A `state` is as `writeFor` takes it. `cause.isWhole` says that it is another record. */
  show(state, cause = {}) {
    const { root, layout } = this;
    this.state = state;
    this.baseline = layout.varying.length > 0 ? baselineOf(root, state.bytes) : this.start;
    // Each slot's first fault, by its key; and the rules across fields that are broken.
    this.faults = new Map();
    this.breaches = [];
    for (const fault of faultsOf(root, state.bytes)) {
      if (fault.isAcross) this.breaches.push(fault);
      else if (!this.faults.has(fault.slot.key)) this.faults.set(fault.slot.key, fault);
    }
    this.write = layout.behaviours.size > 0 ? writeFor(root, state) : null;
    for (const listener of this.listeners) listener(cause);
  }
}
