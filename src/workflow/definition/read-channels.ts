import { findNodeAtLocation, type Node } from "jsonc-parser";
import type { Json } from "../../model/session-state";
import { type ChannelDefinition, REDUCERS, type Rename } from "../../model/workflow";
import { canReduce, REDUCED_KINDS } from "./channels";
import { type Document, isName, quoted } from "./document";
import { describePlace, type Fault, faultInSchema, faultInValue, TIME_LIMIT_MS } from "./json-schema";

const MAX_CHANNELS = 200;
const MAX_RENAME_DEPTH = 20;

export function readChannels(document: Document, node: Node | undefined): ChannelDefinition[] {
  const members = document.members(node, '"channels"');
  const extra = members[MAX_CHANNELS];
  if (extra) document.report(extra.key, `There are more than ${MAX_CHANNELS} channels. Remove some.`);
  const deadline = performance.now() + 3 * TIME_LIMIT_MS;
  return members.slice(0, MAX_CHANNELS).flatMap(({ name, key, value }) => {
    if (!isName(name))
      return document.report(key, "A channel's name must be one short line. Correct it.") ?? [];
    const fields = document.fields(value, `The channel ${quoted(name)}`, [
      "description",
      "default",
      "reducer",
      "schema",
    ]);
    if (value.type !== "object") return [];
    const channel: ChannelDefinition = {
      name,
      description: document.string(fields.description, '"description"') ?? null,
      default: document.json(fields.default),
      reducer: readReducer(document, fields.reducer),
      schema: document.json(fields.schema),
    };
    if (channel.schema !== undefined && performance.now() > deadline) {
      document.report(
        key,
        "The schemas above took too long to check, so this channel has no default. Simplify them.",
      );
      return [{ ...channel, default: undefined }];
    }
    if (fields.schema && !hasUsableSchema(document, channel, fields.schema)) channel.schema = undefined;
    if (fields.default && !hasUsableDefault(document, channel, fields.default)) channel.default = undefined;
    return [channel];
  });
}

function readReducer(document: Document, node: Node | undefined): ChannelDefinition["reducer"] {
  const reducer = REDUCERS.find((name) => name === String(node?.value).trim().toLowerCase());
  if (node && !reducer) document.report(node, `This is not a reducer. Use ${REDUCERS.join(", ")}.`);
  return reducer ?? "replace";
}

function hasUsableSchema(document: Document, { name, schema }: ChannelDefinition, node: Node): boolean {
  const fault = schema === undefined ? null : faultInSchema(schema);
  if (fault)
    reportFault(
      document,
      node,
      `The schema of ${quoted(name)} is wrong`,
      fault,
      "Correct it: until then it checks nothing.",
    );
  return !fault;
}

function hasUsableDefault(document: Document, channel: ChannelDefinition, node: Node): boolean {
  const { name, reducer, schema, default: value } = channel;
  if (value === undefined) return false;
  if (!canReduce(reducer, value)) {
    document.report(
      node,
      `The default of ${quoted(name)} must be ${REDUCED_KINDS[reducer]}, since its reducer is ${reducer}. Change one of them.`,
    );
    return false;
  }
  const fault = schema === undefined ? null : faultInValue(schema, value);
  if (fault)
    reportFault(
      document,
      node,
      `The default of ${quoted(name)} fails its schema`,
      fault,
      "Change one of them.",
    );
  return !fault;
}

function reportFault(document: Document, node: Node, what: string, fault: Fault, wayOut: string): void {
  const place = findNodeAtLocation(
    node,
    fault.path.map((key) => (/^\d+$/.test(key) ? Number(key) : key)),
  );
  document.report(place ?? node, `${what}${describePlace(fault)}: ${fault.problem}. ${wayOut}`);
}

export function readRenames(document: Document, node: Node | undefined, fileVersion: number): Rename[] {
  const renames = new Map<string, Rename>();
  for (const item of document.items(node, '"renames"')) {
    const fields = document.fields(item, "A rename", ["version", "from", "to"]);
    const version = document.wholeNumber(fields.version, "A rename's version", 2);
    const from = readFieldPath(document, fields.from);
    const to = readFieldPath(document, fields.to);
    if (item.type === "object" && !(fields.version && fields.from && fields.to))
      document.report(item, 'A rename needs "version", "from" and "to". Add what is missing.');
    if (!version || !from || !to) continue;
    const identity = JSON.stringify([version, from]);
    if (version > fileVersion)
      document.report(
        item,
        `This rename is for version ${version}, and the file is version ${fileVersion}. Raise the file's "version".`,
      );
    else if (identity === JSON.stringify([version, to]))
      document.report(item, 'This rename changes nothing. Correct "to", or remove it.');
    else if (renames.has(identity))
      document.report(item, `${quoted(from.join("."))} is renamed twice in one version. Remove one.`);
    else renames.set(identity, { version, from, to });
  }
  return [...renames.values()].sort((a, b) => a.version - b.version);
}

/** "budget.max", or ["budget", "max"] for names that hold a dot. */
function readFieldPath(document: Document, node: Node | undefined): string[] | undefined {
  if (!node) return undefined;
  const value = document.json(node);
  const names = typeof value === "string" ? value.split(".") : value;
  const isField = (name: Json): name is string => typeof name === "string" && name !== "";
  if (Array.isArray(names) && names.length > 0 && names.length <= MAX_RENAME_DEPTH && names.every(isField))
    return names;
  return document.report(
    node,
    `This must name a channel and its fields, ${MAX_RENAME_DEPTH} names at most. Write it like "budget.max".`,
  );
}
