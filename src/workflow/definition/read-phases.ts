import { type Node, stripComments } from "jsonc-parser";
import { DEFAULT_PHASES } from "../../model/session-state";
import { STAGES, type WorkflowDefinition } from "../../model/workflow";
import { type Document, isName, quoted, sameName } from "./document";

type Phases = WorkflowDefinition["phases"];

const MAX_PHASES = 100;
const DEFAULT_STAGES = { specify: "Planning", design: "Architecture", implement: "Implementation" };

/** A slip never opens a gate: whatever the file may mean to gate is gated. */
export function readPhases(document: Document, list: Node | undefined, gates: Node | undefined): Phases {
  const phases: Phases = [];
  const find = (name: string): Phases[number] | undefined =>
    phases.find((phase) => sameName(phase.name, name));
  const add = (name: string, gated: boolean): void => {
    const known = find(name);
    if (known) known.gated ||= gated;
    else phases.push({ name, gated });
  };
  const itemsOf = (node: Node | undefined, what: string): Node[] => {
    const items = document.items(node, what);
    const extra = items[MAX_PHASES];
    if (extra) document.report(extra, `${what} holds more than ${MAX_PHASES} names. Remove some.`);
    return items.slice(0, MAX_PHASES);
  };

  if (list?.children?.length === 0)
    document.report(list, '"phases" is empty. Name a phase, or remove it to use the usual five.');
  for (const item of itemsOf(list, '"phases"')) {
    const phase = readPhase(document, item);
    if (!phase) continue;
    if (find(phase.name))
      document.report(item, `The phase ${quoted(phase.name)} is listed twice. Remove one.`);
    add(phase.name, phase.gated);
  }
  if (phases.length === 0) for (const name of DEFAULT_PHASES) add(name, false);

  const listed: string[] = [];
  for (const item of itemsOf(gates, '"gates"')) {
    const name = document.name(item, "A gate");
    if (name === undefined) continue;
    if (listed.some((other) => sameName(other, name)))
      document.report(item, `The gate ${quoted(name)} is listed twice. Remove one.`);
    if (!find(name)) document.report(item, notAPhase(name));
    listed.push(name);
    add(name, true);
  }
  if (document.mayHide("phases", "gates", "gated"))
    for (const name of gatesInBrokenText(document.text)) add(name, true);
  return phases;
}

function readPhase(document: Document, item: Node): Phases[number] | undefined {
  const fields =
    item.type === "object"
      ? document.fields(item, "A phase", ["name", "gated"])
      : { name: item, gated: undefined };
  if (!fields.name) return document.report(item, 'This phase has no name. Add "name".');
  const name = document.name(fields.name, "A phase's name");
  const { gated } = fields;
  if (gated && gated.type !== "boolean")
    document.report(gated, '"gated" must be true or false. Write it without quotes.');
  return name
    ? { name, gated: gated !== undefined && !/^(false|no|off|0|null)$/i.test(String(gated.value)) }
    : undefined;
}

/** A lost bracket or the wrong quotes can hide from the parser what a person still plainly reads. */
function gatesInBrokenText(text: string): string[] {
  const plain = stripComments(text, " ").replace(/[“”„‘’]|(?<!\w)'|'(?!\w)/g, '"');
  const lists = [...plain.matchAll(/\bgates"?\s{0,99}[:=]?\s{0,99}\[([^[\]{}]*)/gi)];
  // A list that was never closed runs into the next key.
  const listed = lists.flatMap(([, list = ""]) =>
    list.replace(/"?\w{1,99}"?\s{0,99}:[^]*/, "").split(/[",\r\n]/),
  );
  const marked = plain.split(/[{}]/).filter((object) => /\bgated"?\s{0,99}[:=]?\s{0,99}"?true/i.test(object));
  return [
    ...listed,
    ...marked.map((object) => /\bname"?\s{0,99}[:=]?\s{0,99}"([^"\r\n,]+)/i.exec(object)?.[1] ?? ""),
  ]
    .map((name) => name.trim())
    .filter(isName)
    .slice(0, MAX_PHASES);
}

export function readStages(
  document: Document,
  node: Node | undefined,
  phases: Phases,
): WorkflowDefinition["stages"] {
  const fields = document.fields(node, '"stages"', STAGES);
  const stages = { ...DEFAULT_STAGES };
  for (const stage of STAGES) {
    const field = fields[stage];
    const given = document.name(field, `The stage "${stage}"`);
    const name = given ?? DEFAULT_STAGES[stage];
    const declared = phases.find((phase) => sameName(phase.name, name));
    if (field && given && !declared) document.report(field, notAPhase(name));
    stages[stage] = declared?.name ?? name;
  }
  return stages;
}

function notAPhase(name: string): string {
  return `${quoted(name)} is not one of the phases. Correct the name, or add it to "phases".`;
}
