// Speaks mlcanon's line protocol for an adapter in JavaScript. There is nothing to edit here.
import { createInterface } from "node:readline";

/** Throw `new Unsupported("why")` to decline a case that the library does not claim to handle. */
export class Unsupported extends Error {}

const offers = [];

/**
 * Offer `run` as an implementation of the formula or problem `id`. It gets the inputs as one
 * object, and may be async. Its answer may hold typed arrays, and objects with `toJSON`.
 *
 * Each of the options may be left out:
 *   inputs       the optional inputs that it takes, such as ["sample_weight"]
 *   conventions  the conventions that the library follows on purpose, such as ["nats"]
 *   label        tells several implementations of one id apart
 *   dtype        "float32" if the library computes in it
 *   tolerance    a problem's allowed relative error, at most 0.01
 *   large        false for small cases alone
 */
export function implement(id, options, run) {
  if (typeof run !== "function") {
    throw new TypeError(`${id} needs its options and then a function: implement(id, {}, run)`);
  }
  offers.push({ entry: { label: "default", ...options, id }, run });
}

/** Answer requests until the input ends. `name` and `version` are the library's, for the report. */
export async function serve(name, version) {
  const entries = offers.map(({ entry }) => entry);
  await send(write({ protocol: 1, name, version, large: true, implements: entries }));
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim()) await send(await reply(parse(line)));
  }
  // A library's timers or workers would keep Node alive. Every write has drained, so none is cut.
  process.exit();
}

async function reply({ request, id, label, inputs }) {
  const { run } = offers.find(({ entry }) => entry.id === id && entry.label === label);
  let answer;
  try {
    answer = await run(inputs);
  } catch (error) {
    if (error instanceof Unsupported) return write({ request, unsupported: error.message });
    return write({ request, error: String(error) + place(error) });
  }
  if (answer === undefined) return write({ request, malformed: "the function returned nothing" });
  try {
    return write({ request, answer });
  } catch (error) {
    return write({ request, malformed: String(error) });
  }
}

// The file and line that threw, past Node's own frames.
function place(error) {
  const frame = /^ +at (?!.*\bnode:).*[/\\]([^/\\]+:\d+):\d+\)?$/m.exec(error?.stack ?? "");
  return frame ? ` (${frame[1]})` : "";
}

// A missing value in an array is spelt "NaN". A reviver is slow, so other lines go without.
function parse(line) {
  if (!line.includes('"NaN"')) return JSON.parse(line);
  return JSON.parse(line, function (_, value) {
    return value === "NaN" && Array.isArray(this) ? NaN : value;
  });
}

// Left alone, JSON.stringify writes NaN and the infinities as null, and a typed array as an object.
function write(message) {
  return JSON.stringify(message, (_, value) => {
    if (typeof value === "bigint") return Number(value);
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    return ArrayBuffer.isView(value) ? Array.from(value) : value;
  });
}

// The first newline ends any line that the library has left open.
const send = (line) => new Promise((done) => process.stdout.write(`\n${line}\n`, done));
