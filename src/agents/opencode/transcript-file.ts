// opencode keeps its conversations in a database. So the plugin writes one to a file, for as long as a hook runs.
// Line 1 is the session, and each other line a message, in the shapes of `opencode export`. Fields that opencode
// changes later are left out or held constant, so that each file starts with the one before and is stored as growth.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_CONFIG, keepsTranscripts, type Config } from "../../model/config";
import { messageOf } from "../../model/errors";
import { settingsFileOf } from "../../service/stores/agent-folder";
import { locateFolder } from "../../service/stores/locate";
import { checkpointHome, temporaryLogsIn } from "../../service/stores/places";
import { readText } from "../connect/files";
import { logFailure } from "../hooks/hook-log";
import type { Message, Part, SessionInfo } from "./api";

/** No hook runs this long, so an older file was left by an opencode that was killed. */
const ABANDONED_MS = 10 * 60_000;

/** Where opencode was started. */
interface Place {
  directory: string;
  environment: NodeJS.ProcessEnv;
}

/** Whether the latest answer is still being written. */
export function isAnswering(messages: Message[]): boolean {
  const answer = messages.findLast(({ info }) => info.role === "assistant");
  return answer !== undefined && answer.info.time.completed === undefined;
}

/** Without an answer that is still being written, and what follows it. */
export function finishedMessages(messages: Message[]): Message[] {
  if (!isAnswering(messages)) return messages;
  return messages.slice(
    0,
    messages.findLastIndex(({ info }) => info.role === "assistant"),
  );
}

/** `use` gets no path if transcripts are off, or if the file cannot be written: the checkpoint of the files matters more. */
export async function withTranscriptFile<T>(
  place: Place,
  session: SessionInfo,
  messages: Message[],
  use: (path: string | undefined) => Promise<T>,
): Promise<T> {
  const { environment } = place;
  const directory = temporaryLogsIn(checkpointHome(environment));
  const path = join(directory, `${randomBytes(8).toString("hex")}.jsonl`);
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    removeAbandoned(directory);
    if (!isWanted(place)) return use(undefined);
    writeFileSync(path, transcriptOf(session, messages), { flag: "wx", mode: 0o600 });
  } catch (error) {
    logFailure(environment, "opencode", `The conversation could not be written: ${messageOf(error)}`);
    if (existsSync(path)) rmSync(path);
    return use(undefined);
  }
  return use(path).finally(() => rmSync(path, { force: true }));
}

/** The plugin has no parser for settings that were edited by hand. The engine has, and decides what is kept. */
function isWanted(place: Place): boolean {
  const path = settingsFileOf(locateFolder(place), place.environment);
  const text = path && readText(path);
  try {
    return keepsTranscripts({ ...DEFAULT_CONFIG, ...(JSON.parse(text ?? "{}") as Partial<Config>) });
  } catch (error) {
    if (error instanceof SyntaxError) return true;
    throw error;
  }
}

function removeAbandoned(directory: string): void {
  for (const path of readdirSync(directory).map((name) => join(directory, name))) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile() && Date.now() - stats.mtimeMs > ABANDONED_MS) rmSync(path, { force: true });
  }
}

function transcriptOf({ id, slug, directory, version, time }: SessionInfo, messages: Message[]): string {
  // `opencode import` demands a title and a time of the last update.
  const { created } = time;
  const session = { id, slug, directory, version, title: slug, time: { created, updated: created } };
  const lines = messages.map(({ info, parts }) => ({
    info: info.role === "user" ? { ...info, summary: undefined } : info,
    parts: parts.map(withoutCompactionTime),
  }));
  return [{ info: session }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");
}

function withoutCompactionTime(part: Part): Part {
  const { state } = part;
  return state?.time ? { ...part, state: { ...state, time: { ...state.time, compacted: undefined } } } : part;
}
