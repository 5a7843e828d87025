// What an agent is told. It is worded as facts, since an instruction may be taken for an injection.
import type { Activity } from "../../model/activity";
import { markdownCode, markdownText } from "../../model/wording/markdown";
import { comparePaths } from "../../model/paths";
import { isContent, type Edit, type Hash } from "../../model/tree";
import { clip, formatCount } from "../../model/wording";
import type { Gate } from "../../model/workflow";
import { unlessDamaged } from "../../store/objects/object-reader";
import { editsShape } from "../../store/encoding/stored-json";
import { brief } from "../status/brief/brief";
import type { Engine } from "../engine";
import { damageWarnings } from "../lookup/known-damage";
import { isNamed, type HookCall } from "./hook-call";

/** With the brief's 8,000 characters, this stays under the 10,000 at which agents cut context off. */
const MAX_PATH_CHARACTERS = 1400;
/** These are told only without a brief, which has them too. */
const [MAX_GATES, MAX_NOTE] = [3, 1000];

export interface Owed {
  isBriefOwed: boolean;
  isFirstSinceStart: boolean;
  writes: Hash[];
  gates: Gate[];
}

export function takeOwed(call: HookCall, hasFeedback: boolean): Owed {
  const { record, recorder, event } = call;
  // Feedback names the files whose changes were undone, and then the other files that have changed. A session that
  // starts is about to have a prompt, and its feedback with that.
  const isStart = event.what.kind === "session-start" && event.what.source !== "compact";
  const leavesWrites = hasFeedback || (isStart && record.undone !== undefined);
  const { handoffTo } = recorder.engine.store.history.agents;
  const isHandedOver = handoffTo !== null && isNamed(handoffTo, record.agent);
  if (isHandedOver) recorder.record({ kind: "handoff", to: null });
  const owed = {
    isBriefOwed: isHandedOver || (record.owesBrief && event.what.kind !== "compact"),
    isFirstSinceStart: record.isUntoldSinceStart === true,
    writes: leavesWrites ? [] : [...record.writes],
    gates: recorder.gates.filter((gate) => newsAt(gate) > (record.gatesToldAt ?? 0)),
  };
  if (owed.gates.length > 0) record.gatesToldAt = Math.max(...owed.gates.map(newsAt));
  if (owed.isBriefOwed) {
    // The brief is of the active session, which must be this one and not another that spoke last.
    call.update();
    record.owesBrief = false;
  }
  if (!leavesWrites) record.writes = [];
  delete record.isUntoldSinceStart;
  return owed;
}

/** Of a waiting request, an agent hears only if it is for a move to a gated phase, which the agent may be making. */
function newsAt({ answeredAt, requestedAt, status, enters }: Gate): number {
  if (answeredAt !== null) return Date.parse(answeredAt);
  return status === "pending" && enters ? Date.parse(requestedAt) : 0;
}

function newsOfGates(gates: readonly Gate[]): string {
  const lines = gates.slice(-MAX_GATES).map(({ status, text, note, phase }) => {
    const request = `“${markdownText(clip(text, 150))}”`;
    if (status === "pending")
      return `Checkpoint is waiting for the user to approve ${request}. Until then, the work has not entered ${markdownText(clip(phase ?? "", 80))}.\n`;
    return `The user ${status} the request ${request}${note ? `, with the note: ${markdownText(clip(note, MAX_NOTE))}` : "."}\n`;
  });
  return lines.join("");
}

export async function contextFor(
  engine: Engine,
  { isBriefOwed, isFirstSinceStart, writes, gates }: Owed,
  activity: Activity,
): Promise<string | null> {
  const parts = [
    isBriefOwed ? (await brief(engine, {}, activity)).text : newsOfGates(gates),
    newsOfWrites(engine, writes),
    // Someone who uses only hooks sees no status bar and runs no command.
    isFirstSinceStart && newsOfDamage(engine),
  ];
  return parts.filter(Boolean).join("\n") || null;
}

function newsOfDamage({ store }: Engine): string {
  const [warning] = damageWarnings(store);
  return warning
    ? `Checkpoint has a warning for the user about this folder's history: "${warning.message}"`
    : "";
}

/** `reversals` are later edits by which the user has taken some of the writes back. */
export function newsOfWrites(
  { store }: Engine,
  writes: readonly Hash[],
  except?: ReadonlySet<string>,
  reversals: readonly Edit[] = [],
): string {
  const lists = writes.map((hash) => unlessDamaged(() => store.objects.getList(hash, editsShape)));
  const net = new Map<string, Edit>();
  for (const edit of lists.flatMap((list) => list ?? []))
    net.set(edit.path, { ...edit, before: (net.get(edit.path) ?? edit).before });
  for (const { path, after } of reversals) {
    const edit = net.get(path);
    if (edit) net.set(path, { ...edit, after });
  }
  const contentOf = (state: Edit["before"]): string =>
    isContent(state) ? `${state.mode} ${state.hash}` : "";
  // A restore that was undone again changed nothing.
  const changed = [...net.values()].filter(
    ({ path, before, after }) => contentOf(before) !== contentOf(after) && !except?.has(path),
  );
  changed.sort((a, b) => comparePaths(a.path, b.path));
  if (changed.length === 0 && lists.every(Boolean)) return "";

  let text =
    "Checkpoint has changed files (a restore, revert, merge or switch) since this conversation last saw the folder. The conversation did not change with them, so earlier reads of these files are out of date:\n";
  let budget = MAX_PATH_CHARACTERS;
  for (const [shown, { path, before, after }] of changed.entries()) {
    const line = `- ${markdownCode(clip(path, 200))} (${!isContent(after) ? "removed" : isContent(before) ? "went back" : "recreated"})\n`;
    if ((budget -= line.length) < 0) return `${text}- and ${formatCount(changed.length - shown)} more\n`;
    text += line;
  }
  return lists.every(Boolean) ? text : `${text}- and others, whose list cannot be read\n`;
}
