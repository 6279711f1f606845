// Everything that has a page: by name, and as a tree made of the map's dotted names.

import { bitLength, hexText } from "../runtime/bits.js";

// `DMA.CH[2].CR` is DMA, .CH, [2] and .CR.
const NAME_PARTS = /(?=\.[^.])|(?<!\.)(?=\[\d+\])/;

export class Directory {
  constructor(catalog) {
    this.catalog = catalog;
    this.unplaced = catalog.named.filter(({ layout }) => !layout?.entries.length);
    this.groups = new Map();
    this.top = [];
    for (const entry of catalog.entries) this.#addToTree(entry);
    const byName = (items) => new Map(items.map((item) => [item.name, item]));
    this.byKind = {
      entry: byName(catalog.entries),
      layout: byName(catalog.named),
      stream: byName(catalog.streams),
      group: this.groups,
    };
    this.addressBits = bitLength(catalog.entries.at(-1)?.address);
  }

  /** Entries come in address order, so a group that states none gets its lowest's. */
  #addToTree(entry) {
    const parts = entry.name.split(NAME_PARTS);
    let parent = null;
    const adopt = (child, part) => {
      child.parent = parent;
      child.label = part.startsWith("[") ? (parent?.label ?? "") + part : part.replace(/^\./, "");
      (parent?.children ?? this.top).push(child);
    };
    for (const part of parts.slice(0, -1)) {
      const name = (parent?.name ?? "") + part;
      if (!this.groups.has(name)) {
        const stated = this.catalog.groups.get(name);
        const address = stated?.base ? BigInt(stated.base) : entry.address;
        this.groups.set(name, { ...stated, kind: "group", name, address, children: [], size: 0 });
        adopt(this.groups.get(name), part);
      }
      parent = this.groups.get(name);
      parent.size += 1;
    }
    adopt(entry, parts.at(-1));
  }

  /** With no `kind`, the first of any kind that has the name. */
  find(kind, name) {
    const choices = kind ? [this.byKind[kind]] : Object.values(this.byKind);
    return choices.find((items) => items.has(name))?.get(name);
  }

  /** The groups around an item, outermost first. */
  ancestors(item) {
    return item.parent ? [...this.ancestors(item.parent), item.parent] : [];
  }

  addressText(item) {
    return item.address === undefined ? "" : hexText(item.address, this.addressBits);
  }

  /** The headed lists of the tree and of the first page. */
  get sections() {
    const all = [
      ["Map", this.top],
      ["Streams", this.catalog.streams],
      ["Layouts", this.unplaced],
    ];
    return all.filter(([, items]) => items.length > 0);
  }
}
