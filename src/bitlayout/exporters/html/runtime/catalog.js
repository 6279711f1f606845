// Reads the data that the exporter wrote: text becomes BigInts, and indices become references.

import { LITTLE, bigInt, bytesFor, toBytes } from "./bits.js";

const readSet = (intervals) => intervals.map((ends) => ends.map(bigInt));

function withBigInts(object, ...keys) {
  return { ...object, ...Object.fromEntries(keys.map((key) => [key, bigInt(object[key])])) };
}

/** Its `mask` and `bits` become little-endian bytes, in which any one bit is quick to find. */
function readPattern([start, ...numbers]) {
  const size = bytesFor(4 * (numbers[0].length - "0x".length));
  const [mask, bits] = numbers.map((text) => toBytes(LITTLE, bigInt(text), size));
  return { start, mask, bits };
}

function readForm(data) {
  const form = data.kind === "integer" ? withBigInts(data, "scale", "offset") : { ...data };
  form.coding &&= withBigInts(form.coding, "least", "most");
  form.format &&= withBigInts(form.format, "signMask", "maxFinite", "nan", "infinity");
  return form;
}

function readType(data) {
  const type = { when: [], notes: [], ...data };
  type.when = type.when.map(([selector, numbers]) => [selector, readSet(numbers)]);
  type.form &&= readForm(type.form);
  type.labels &&= type.labels.map(([label, number]) => [label, bigInt(number)]);
  type.missing &&= readSet(type.missing);
  type.armPreset &&= readPattern(type.armPreset);
  type.ownDefault &&= readPattern(type.ownDefault);
  return type;
}

function readRule(data, fieldsByName) {
  const rule = { ...data, field: fieldsByName.get(data.field) };
  rule.pattern &&= readPattern(rule.pattern);
  rule.allowed &&= readSet(rule.allowed);
  if (rule.coverage) {
    rule.coverage.algorithm = withBigInts(rule.coverage.algorithm, "poly", "init", "xorOut");
  }
  return rule;
}

function readBehaviour([path, data]) {
  const behaviour = { ...data };
  behaviour.relabelling &&= new Map(data.relabelling.map((pair) => pair.map(bigInt)));
  behaviour.writable &&= readSet(data.writable);
  return [JSON.stringify(path), behaviour];
}

/** `layouts` has those read so far, among which are all that this one nests. */
function readLayout(data, types, layouts) {
  const readField = ({ name, description, type }, index) => {
    return { ...types[type], name, description, index, inner: layouts[types[type].inner] };
  };
  const byName = (fields) => new Map(fields.map((field) => [field.name, field]));
  const layout = { pad: 0, selectors: [], rules: [], varying: [], behaviours: [], ...data };
  layout.size = bytesFor(layout.width);
  layout.fields = layout.fields.map(readField);
  layout.selectors = byName(layout.selectors.map(readField));
  const fieldsByName = (layout.fieldsByName = byName(layout.fields));
  layout.rules = layout.rules.map((rule) => readRule(rule, fieldsByName));
  layout.varying = layout.varying.map((name) => fieldsByName.get(name));
  layout.reset &&= readPattern(layout.reset);
  layout.preset = layout.preset ? readPattern(layout.preset) : layout.reset;
  layout.behaviours = new Map(layout.behaviours.map(readBehaviour));
  layout.entries = [];
  return layout;
}

async function embeddedData({ type, textContent }) {
  if (type === "application/json") return JSON.parse(textContent);
  const packed = Uint8Array.from(atob(textContent), (character) => character.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(unpacked).json();
}

/**
 * An item is something with a page: its `kind` is `entry` (of the map), `layout` or `stream`.
 * A fixed layout gets its `entries`, and its `item` if it has a name of its own. The item of a
 * sequential layout has `rows` in place of a `layout`.
 */
export async function readCatalog(element) {
  const data = await embeddedData(element);
  const types = data.types.map(readType);
  const layouts = [];
  for (const layout of data.layouts) layouts.push(readLayout(layout, types, layouts));

  const named = data.named.map((keys) => {
    if (keys.rows) return { ...keys, kind: "layout" };
    const layout = layouts[keys.layout];
    layout.item = { kind: "layout", name: keys.name, layout, description: layout.description };
    return layout.item;
  });
  const entries = data.entries.map((keys) => {
    const layout = layouts[keys.layout];
    const entry = { ...withBigInts(keys, "address"), kind: "entry", layout };
    entry.mask &&= bigInt(entry.mask);
    entry.isInBytes = !entry.isId && !data.addressUnit;
    entry.description = layout.description;
    layout.entries.push(entry);
    return entry;
  });
  const streams = data.streams.map((stream) => ({ ...stream, kind: "stream" }));
  const groups = new Map(data.groups.map((group) => [group.name, group]));
  return { named, entries, groups, streams, addressUnit: data.addressUnit };
}

export function holdsAddress({ address, mask, extent }, wanted) {
  if (mask !== undefined) return ((address ^ wanted) & mask) === 0n;
  return address <= wanted && wanted < address + BigInt(extent);
}
