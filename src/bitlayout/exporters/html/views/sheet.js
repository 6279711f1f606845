// The record that a register's page shows. Every part of the page reads it, and redraws when it
// changes.

import { baselineOf } from "../runtime/baseline.js";
import { Scope } from "../runtime/record.js";
import { faultsOf } from "../runtime/rules.js";

export class Sheet {
  constructor(layout) {
    this.layout = layout;
    this.root = new Scope(layout);
    this.baselineName = layout.statesReset ? "Reset" : "Default";
    this.start = baselineOf(this.root);
    this.listeners = [];
    this.set(this.start);
  }

  /** `listener` runs now, and after each change with the editor that made it, if one did. */
  follow(listener) {
    this.listeners.push(listener);
    listener(null);
  }

  set(bytes, editor = null) {
    this.bytes = bytes;
    this.baseline = this.layout.varying.length > 0 ? baselineOf(this.root, bytes) : this.start;
    // Each slot's first fault, by its key.
    this.faults = new Map();
    this.breaches = [];
    for (const fault of faultsOf(this.root, bytes)) {
      if (fault.isAcross) this.breaches.push(fault);
      else if (!this.faults.has(fault.slot.key)) this.faults.set(fault.slot.key, fault);
    }
    for (const listener of this.listeners) listener(editor);
  }

  get isAtStart() {
    return this.bytes.every((byte, index) => byte === this.start[index]);
  }
}
