// Works out the terms of a `requires` as the compiler's `terms.py` does. An integer or a bool is a
// BigInt, and text or bytes are a string.

import { absolute, bigInt, bitLength, onesIn } from "./bits.js";
import { Absent, NoValue, readOperand } from "./operands.js";
import { shown } from "./python_text.js";

const LONGEST_SHIFT = 4096n;
const MOST_RESULT_BITS = 65536;

function divisor(number) {
  if (number) return number;
  throw new NoValue("it divides by zero");
}

/** It has the divisor's sign, as in Python. */
const modulo = (left, right) => ((left % divisor(right)) + right) % right;

function shift(bits) {
  if (0n <= bits && bits <= LONGEST_SHIFT) return bits;
  throw new NoValue(`it shifts by ${shown(bits)}; a shift is 0 to 4,096`);
}

function bounded(number) {
  if (bitLength(absolute(number)) <= MOST_RESULT_BITS) return number;
  throw new NoValue("it passes the limit of 65,536 bits for a result");
}

/** JavaScript would order strings by their UTF-16 units, and not by their characters. */
function comparable(value) {
  if (typeof value !== "string") return value;
  return Array.from(value, (one) => one.codePointAt(0).toString(16).padStart(6, "0")).join("");
}

// `==` compares a BigInt with a float exactly.
const comparison = (test) => (left, right) => BigInt(test(comparable(left), comparable(right)));

const UNARY = {
  "-": (number) => -number,
  "~": (number) => ~number,
  not: (number) => BigInt(!number),
  abs: absolute,
  popcount(number) {
    if (number >= 0n) return onesIn(number);
    throw new NoValue(`popcount is not for a negative number, as ${shown(number)} is`);
  },
};

const BINARY = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => bounded(left * right),
  "//": (left, right) => (left - modulo(left, right)) / right,
  "%": modulo,
  "<<": (left, right) => bounded(left << shift(right)),
  ">>": (left, right) => left >> shift(right),
  "&": (left, right) => left & right,
  "|": (left, right) => left | right,
  "^": (left, right) => left ^ right,
  min: (left, right) => (right < left ? right : left),
  max: (left, right) => (right > left ? right : left),
  "==": comparison((left, right) => left == right),
  "!=": comparison((left, right) => left != right),
  "<": comparison((left, right) => left < right),
  "<=": comparison((left, right) => left <= right),
  ">": comparison((left, right) => left > right),
  ">=": comparison((left, right) => left >= right),
};

function evaluate(term, scope, bytes) {
  const { operator, operands = [] } = term;
  const valueOf = (inner) => evaluate(inner, scope, bytes);
  const operand = (index) => valueOf(operands[index]);
  switch (term.kind) {
    case "integer":
      return bigInt(term.value);
    case "float":
      return Number(term.value);
    case "string":
      return term.value;
    case "reading":
      return readOperand(term, operands.map(valueOf), scope, bytes);
    case "unary":
      return UNARY[operator](operand(0));
    case "binary":
      return BINARY[operator](operand(0), operand(1));
    case "and":
      return operand(0) && operand(1);
    case "or":
      return operand(0) || operand(1);
    case "conditional":
      return operand(operand(0) ? 1 : 2);
    case "among": {
      const value = operand(0);
      return BigInt(term.constants.some((constant) => valueOf(constant) == value));
    }
  }
}

function* readingsIn(term) {
  if (term.kind === "reading") yield term;
  for (const operand of term.operands ?? []) yield* readingsIn(operand);
}

/** What a term reads: `first is 5, last is 4`. */
function valuesText(term, scope, bytes) {
  const texts = new Set();
  for (const reading of readingsIn(term)) {
    try {
      texts.add(`${reading.text} is ${shown(evaluate(reading, scope, bytes), reading.type)}`);
    } catch (error) {
      if (!(error instanceof NoValue)) throw error;
    }
  }
  return [...texts].join(", ");
}

/** How a record breaks a requirement, or null. One that reads an absent or missing field holds. */
export function breachOf({ term, text, message }, scope, bytes) {
  let reason = "";
  try {
    if (evaluate(term, scope, bytes)) return null;
  } catch (error) {
    if (error instanceof Absent) return null;
    if (!(error instanceof NoValue)) throw error;
    reason = `: ${error.message}`;
  }
  const values = valuesText(term, scope, bytes);
  const words = `requires ${text}${values && ` (${values})`}${reason}`;
  return message ? `${message}: ${words}` : words;
}
