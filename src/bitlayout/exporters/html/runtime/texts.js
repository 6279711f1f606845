// Between a text field's raw bits and its bytes without their padding.

import { toBytes, toInteger } from "./bits.js";
import { UTF8, bytesOfText, isText, unitOf } from "./charsets.js";
import { Refusal } from "./wording.js";

function fillerOf({ padding, charset }) {
  return bytesOfText(padding === "space_padded" ? " " : "\0", charset);
}

function codeUnits(bytes, { charset = UTF8 }) {
  const size = unitOf(charset);
  const unitAt = (_, index) => [...bytes.subarray(size * index, size * (index + 1))];
  return Array.from({ length: Math.ceil(bytes.length / size) }, unitAt);
}

const isNul = (unit) => !unit.some(Boolean);

export function decodeText(form, raw) {
  const units = codeUnits(toBytes(form.order, raw, form.size), form);
  if (form.padding === "nul_terminated" && units.some(isNul)) units.length = units.findIndex(isNul);
  const filler = fillerOf(form).join();
  const last = units.findLastIndex((unit) => !isNul(unit) && unit.join() !== filler);
  return Uint8Array.from(units.slice(0, last + 1).flat());
}

export function encodeText(form, bytes) {
  const { size, charset } = form;
  if (bytes.length > size) {
    throw new Refusal(
      `is ${bytes.length} bytes in ${charset?.name ?? "UTF-8"}; at most ${size} fit`,
    );
  }
  if (charset && !isText(bytes, charset)) throw new Refusal(`is not ${charset.name}`);
  const units = codeUnits(bytes, form);
  const endsEarly = units.some((unit, index) => index && isNul(units[index - 1]) && !isNul(unit));
  if (form.padding === "nul_terminated" && endsEarly) {
    throw new Refusal("holds a NUL, which would end the text there");
  }
  const filler = fillerOf(form);
  const padded = new Uint8Array(size).map((_, index) => filler[index % filler.length]);
  padded.set(bytes);
  return toInteger(form.order, padded);
}
