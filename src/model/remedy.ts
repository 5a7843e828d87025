// What the user can do about a problem, as data. To add a remedy, add it here: the compiler then asks for its
// command and its button (both in wording/), and its tool (src/agents/tools/remedies.ts).
import type { AgentName } from "./agents";

export type Remedy = (
  | { kind: "save" | "runCheck" | "listCheckpoints" | "listThreads" | "listUnprotected" | "show" }
  | { kind: "review" }
  | { kind: "undo" | "redo" | "finishWrite" }
  | { kind: "restore" | "restoreOnBranch" | "reapply"; ref: string }
  | { kind: "fileHistory"; path: string }
  /** `path` is absolute. */
  | { kind: "outsideCopy"; ref: string; path: string }
  | { kind: "verify" | "repair" | "doctor" | "showStorage" | "previewPrune" | "prune" }
  | { kind: "newHistory" | "listStores" | "chooseFolder" }
  /** Without `from`, it lists the histories whose folders have gone. */
  | { kind: "relink"; from?: string }
  /** `folder` is absolute. */
  | { kind: "recoverWorktree"; folder: string }
  /** `value` may be a placeholder, such as `SIZE`. */
  | {
      kind: "changeSetting";
      key: "maxFiles" | "maxFileSize" | "retention.maxSize" | "agents.prompts" | "agents.transcripts";
      value: string;
    }
  | { kind: "replaceChannel"; channel: string }
  | { kind: "requestApproval" | "approve" | "reject" }
  | { kind: "showGate"; id?: string }
  | { kind: "reviewGate"; id: string }
  | { kind: "connect" | "disconnect"; agent?: AgentName }
  | { kind: "listRemotes" | "addRemote" }
  | { kind: "push" | "mendRemote" | "removeRemote" | "acceptRemote"; remote: string }
  | { kind: "setPassword"; remote?: string; variable: string }
) & {
  /** It is to be done in another folder, or by someone else. It is named, and not offered. */
  isElsewhere?: boolean;
};

/** Sentences in which each remedy stands where a front end puts its own name for it. */
export type Advice = string | readonly (string | Remedy)[];

/** A front end's entry for every remedy. */
export type RemedyTable<Entry> = { [Kind in Remedy["kind"]]: (remedy: Remedy & { kind: Kind }) => Entry };

export function entryFor<Entry>(table: RemedyTable<Entry>, remedy: Remedy): Entry {
  return (table[remedy.kind] as (remedy: Remedy) => Entry)(remedy);
}

/** As in advise`Run ${{ kind: "save" }} first.` Without a remedy, the result is a plain string. */
export function advise(texts: readonly string[], ...values: (Advice | Remedy)[]): Advice {
  const parts: (string | Remedy)[] = [];
  for (const part of texts.flatMap((text, index) => [text, values[index] ?? ""].flat())) {
    const last = parts.at(-1);
    if (typeof part === "string" && typeof last === "string") parts[parts.length - 1] = last + part;
    else parts.push(part);
  }
  return parts.length === 1 && typeof parts[0] === "string" ? parts[0] : parts;
}

export function joinAdvice(all: readonly Advice[]): Advice {
  return advise(["", ...all.slice(1).map(() => " ")], ...all);
}

export function remediesIn(advice: Advice): Remedy[] {
  return [advice].flat().filter((part) => typeof part !== "string");
}

/** `name` also gets the text that comes before the remedy. */
export function wordAdvice(advice: Advice, name: (remedy: Remedy, before: string) => string): string {
  let text = "";
  for (const part of [advice].flat()) text += typeof part === "string" ? part : name(part, text);
  return text;
}
