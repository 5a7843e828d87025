// Searches what was said at a checkpoint: the words that hooks and saves reported, and what its copy adds to the log.
import type { TurnRef } from "../../../model/agents";
import type { ConversationHit, MatchedLine } from "../../../model/search";
import type { AgentContext } from "../../../model/session-state";
import type { HistoryPage } from "../../../store/catalog/pages";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { hashOf } from "../../../store/encoding/hashing";
import { unlessDamaged, type ObjectReader } from "../../../store/objects/object-reader";
import { ReadMemory } from "../../../store/packs/read-memory";
import { findPrompt } from "../../../transcripts/find-prompt";
import { linesOf, type LogFormat } from "../../../transcripts/log-format";
import { wholeTextOf } from "../../../transcripts/messages";
import { newPromptOf } from "../../lookup/turn-record";
import { promptOfTurn } from "../turns";
import type { Findings } from "./findings";
import { addedToLog, speakerAt } from "./said-at";

/** A message that matches. */
interface Said extends Pick<ConversationHit, "role" | "isInLog"> {
  /** The same for each copy of it. */
  digest: string;
  lines: MatchedLine[];
}

export class ConversationSearch {
  private readonly objects: ObjectReader;
  private readonly listed: Set<string>;
  /** The last turn and state that were read, and what matched in them. Many checkpoints in a row have the same. */
  private last: { key: string; agent?: AgentContext; said: Said[] } = { key: "", said: [] };
  /** What reached the log only after its turn's last copy, by the number of that copy's checkpoint. */
  private readonly late = new Map<number, Said[]>();
  /**
   * What was found outside its own turn, as in the log of a rewound conversation. It is listed at the end, unless the
   * search has reached that turn by then.
   */
  private readonly unplaced = new Map<string, { entry: CatalogEntry; said: Said }>();

  constructor(private readonly findings: Findings) {
    this.listed = findings.tally.listedMessages;
    this.objects = findings.engine.store.scratch(new ReadMemory({ keepsChains: true })).reader;
  }

  async search(entry: CatalogEntry): Promise<void> {
    for (const said of this.late.get(entry.number) ?? []) await this.list(entry, said, entry.turn);
    await this.searchWords(entry);
    // A log holds whatever its agent read, private files included.
    if (entry.transcript && !this.findings.input.byAgent) await this.searchLog(entry);
  }

  /** Whether a newer copy of a log had a hit that is to be listed among these checkpoints. */
  hasHitAmong({ first, last }: HistoryPage): boolean {
    return [...this.late.keys()].some((number) => first <= number && number <= last);
  }

  async listUnplaced(): Promise<void> {
    for (const { entry, said } of this.unplaced.values()) await this.list(entry, said, undefined);
  }

  private async searchWords(entry: CatalogEntry): Promise<void> {
    const { findings } = this;
    const key = `${entry.turn?.id} ${entry.state}`;
    if (key !== this.last.key) {
      const agent = findings.read(entry, null, () => speakerAt(this.objects, entry));
      this.last = { key, agent, said: agent ? this.wordsOf(agent, entry.turn !== undefined) : [] };
    }
    const { agent, said: all } = this.last;
    for (const said of all) {
      if (entry.turn) await this.list(entry, said, entry.turn);
      else if (!this.listed.has(said.digest)) {
        const catalog = await findings.catalog();
        if (!unlessDamaged(() => newPromptOf(findings.engine.store, catalog, entry))) continue;
        const isBroughtBack =
          entry.type === "restore" || catalog.conversations.hasTurns(agent?.session ?? null);
        if (isBroughtBack) this.unplaced.set(said.digest, { entry, said });
        else await this.list(entry, said, undefined);
      }
    }
  }

  /**
   * An agent gets only the user's words, without those that quote a secret. If its own closing messages were held back
   * in that way too, it could put guesses in them and see which are missing.
   */
  private wordsOf({ prompt, followUps = [], message }: AgentContext, isInTurn: boolean): Said[] {
    const { privateFiles } = this.findings;
    const prompts = [prompt ?? "", ...(isInTurn ? followUps : [])].filter(
      (text) => !privateFiles?.quotesSecret(text),
    );
    return [
      ...(isInTurn && message && !privateFiles ? this.match("reply", message, false) : []),
      ...prompts.reverse().flatMap((text) => this.match("prompt", text, false)),
    ];
  }

  private match(role: Said["role"], text: string, isInLog: boolean): Said[] {
    const lines = this.findings.text.linesIn(text);
    return lines.length === 0 ? [] : [{ role, isInLog, lines, digest: hashOf(`${role} ${text.trim()}`) }];
  }

  private async searchLog(entry: CatalogEntry): Promise<void> {
    const { findings, objects } = this;
    const { turn } = entry;
    const catalog = await findings.catalog();
    const added = findings.read(entry, null, () => addedToLog(objects, catalog, entry));
    if (!added || !findings.text.mayBeInJson(added.bytes)) return;

    const { format, before } = added;
    const { found, firstPrompt } = await this.messagesIn(added.bytes, format);
    if (found.length === 0) return;
    const ownFrom =
      turn && before?.turn?.id === turn.id ? 0 : await this.startOfTurn(entry, added.bytes, format);
    const late: Said[] = [];
    for (const { start, said } of found.reverse()) {
      if (start >= ownFrom) await this.list(entry, said, turn);
      else if (before?.turn && start < firstPrompt) late.push(said);
      else this.unplaced.set(said.digest, { entry, said });
    }
    if (before && late.length > 0) this.late.set(before.number, late);
  }

  /** Those that match, oldest first, each with its offset. */
  private async messagesIn(
    log: Buffer,
    format: LogFormat,
  ): Promise<{ found: { start: number; said: Said }[]; firstPrompt: number }> {
    const read = format.reader();
    const found = new Map<string, { start: number; said: Said }>();
    let firstPrompt = Infinity;
    for (const { start, entry } of linesOf(log)) {
      if (this.findings.activity.isDue()) await this.findings.pause();
      for (const [index, part] of read(entry).entries()) {
        if (part.kind === "past") continue;
        if (part.kind === "prompt") firstPrompt = Math.min(firstPrompt, start);
        const role = part.kind === "call" || part.kind === "result" ? "tool" : part.kind;
        for (const said of this.match(role, wholeTextOf(part), true))
          found.set(`${part.kind} ${part.id ?? `${start} ${index}`}`, { start, said });
      }
    }
    return { found: [...found.values()], firstPrompt };
  }

  /** Infinite if the log has nothing of this checkpoint's turn, or its prompt cannot be told from another. */
  private async startOfTurn(entry: CatalogEntry, log: Buffer, format: LogFormat): Promise<number> {
    const { engine, activity } = this.findings;
    if (!entry.turn || entry.turn.role === "start") return Infinity;
    const catalog = await this.findings.catalog();
    const at = Date.parse((catalog.turns.firstOf(entry.turn.id) ?? entry).createdAt);
    const sought = { text: promptOfTurn(engine, catalog, entry), at, mark: undefined, heardUpTo: log.length };
    return (await findPrompt(log, format, sought, activity))?.start ?? Infinity;
  }

  private async list(entry: CatalogEntry, said: Said, turn: TurnRef | undefined): Promise<void> {
    const { findings } = this;
    const { role, isInLog, digest, lines } = said;
    if (findings.isFull || this.listed.has(digest)) return;
    this.listed.add(digest);
    // Tools read and write the same lines in turn after turn.
    const choice = findings.choose(role === "tool" ? role : `${role} ${turn?.id ?? digest}`, lines);
    // A log has the hook's words again, often with more around them.
    if (!choice || (choice.isRepeat && role !== "tool")) return;
    const hit = findings.describe(await findings.catalog(), entry, choice, turn);
    findings.hits.push({ kind: "conversation", path: null, ...hit, role, isInLog });
  }
}
