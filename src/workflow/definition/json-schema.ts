import { createContext, Script } from "node:vm";
import { dereference, type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";
import { messageOf } from "../../model/errors";
import type { Json } from "../../model/session-state";

export const TIME_LIMIT_MS = 1000;

export interface Fault {
  /** The keys and positions that lead to it. */
  path: string[];
  /** A clause, with no full stop. */
  problem: string;
}

const TYPES = { enum: ["null", "boolean", "integer", "number", "string", "array", "object"] };
const SUBSCHEMA = { $ref: "#" };
const each = (keywords: string, rule: Schema): Record<string, Schema> =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, rule]));

/** The validator takes a schema on trust, so this is the shape that it needs. */
const SCHEMA_SHAPE: Schema = {
  type: ["object", "boolean"],
  properties: {
    type: { if: { type: "array" }, then: { items: TYPES }, else: TYPES },
    items: { if: { type: "array" }, then: { items: SUBSCHEMA }, else: SUBSCHEMA },
    required: { type: "array", items: { type: "string" } },
    enum: { type: "array" },
    uniqueItems: { type: "boolean" },
    ...each("$ref $id pattern format", { type: "string" }),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", { type: "number" }),
    ...each("minLength maxLength minItems maxItems minProperties maxProperties", {
      type: "integer",
      minimum: 0,
    }),
    ...each("not if then else contains propertyNames additionalProperties additionalItems", SUBSCHEMA),
    ...each("allOf anyOf oneOf prefixItems", { type: "array", items: SUBSCHEMA }),
    ...each("properties patternProperties $defs definitions", {
      type: "object",
      additionalProperties: SUBSCHEMA,
    }),
  },
};

/** The first thing that makes a schema unusable. */
export function faultInSchema(schema: Json): Fault | null {
  return (
    faultInValue(SCHEMA_SHAPE as Json, schema) ??
    withinTimeLimit(() => {
      const known = dereference(structuredClone(schema) as Schema);
      for (const part of Object.values(known)) {
        if (typeof part === "boolean") continue;
        if (part.$ref && known[part.__absolute_ref__ ?? part.$ref] === undefined)
          return {
            path: [],
            problem: `$ref ${JSON.stringify(part.$ref)} is not a place in this schema, and nothing is fetched`,
          };
        for (const pattern of [part.pattern ?? "", ...Object.keys(part.patternProperties ?? {})])
          new RegExp(pattern, "u");
      }
      return null;
    })
  );
}

export function faultInValue(schema: Json, value: Json): Fault | null {
  return withinTimeLimit(() => {
    // The validator writes into the schema that it is given.
    const { errors } = new Validator(structuredClone(schema) as Schema, "2020-12").validate(value);
    const error = errors.find(({ keyword }) => !ONLY_LEADS_TO_ANOTHER.test(keyword)) ?? errors[0];
    return error ? toFault(error) : null;
  });
}

/** " at budget.items[2]", or nothing for the value as a whole. */
export function describePlace({ path }: Fault): string {
  const place = path.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join("");
  return place && ` at ${place.replace(/^\./, "").replace(/\s+/g, " ").slice(0, 200)}`;
}

const ONLY_LEADS_TO_ANOTHER =
  /^(\$ref|allOf|if|(additional|pattern|prefix|unevaluated)?(properties|items))$/i;

function toFault({ instanceLocation, keyword, error }: OutputUnit): Fault {
  const keys = instanceLocation.split("/").slice(1);
  const problem = error
    .replace(
      /^Instance type "(\w+)" is invalid\. Expected (.*)\.$/,
      (_, found: string, wanted: string) =>
        `expected ${wanted.replaceAll('"', "").replaceAll(",", " or")}, not ${found}`,
    )
    .replace(/^Instance/, "it")
    .replace(/^./, (first) => first.toLowerCase())
    .replace(/\s+/g, " ")
    .replace(/\.$/, "");
  return {
    path: keys.map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")),
    problem: keyword === "false" ? "the schema allows nothing there" : problem.slice(0, 300),
  };
}

let timer: { script: Script; context: { check?: () => Fault | null } } | undefined;

/** A script's timeout is the one thing that can stop a regular expression that backtracks for ever. */
function withinTimeLimit(check: () => Fault | null): Fault | null {
  timer ??= { script: new Script("check()"), context: createContext({}) };
  timer.context.check = check;
  try {
    return timer.script.runInContext(timer.context, { timeout: TIME_LIMIT_MS }) as Fault | null;
  } catch (error) {
    if ((error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT")
      return {
        path: [],
        problem: "checking it took over a second, so a pattern in the schema may be too slow",
      };
    const cause =
      error instanceof RangeError
        ? "it refers to itself without end"
        : messageOf(error).split("\n")[0]?.slice(0, 300);
    return { path: [], problem: `the schema cannot be applied (${cause})` };
  } finally {
    timer.context.check = undefined;
  }
}
