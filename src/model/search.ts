// What a search of the stored versions and conversations finds.
import type { UnsavedKind } from "./checkpoint";

/** A larger text file is named, and not searched. */
export const MAX_SEARCHED_BYTES: number = 32 * 1024 * 1024;

export interface MatchedLine {
  /** From 1. */
  line: number;
  /** Where the match begins in the whole line, from 1, in UTF-16 units. */
  column: number;
  /** The line without the space around it. Of a long line, the part around the match. */
  text: string;
}

interface Hit extends MatchedLine {
  /** The id of the last checkpoint that held the version, or of one in the conversation's turn. */
  checkpoint: string;
  shortId: string;
  /** That checkpoint's ISO time, thread and git branch. */
  at: string;
  thread: string;
  branch: string | null;
  /** Set when the checkpoint is in that other worktree's history. */
  worktree?: string;
  /** How many lines match in this version or message, up to 1,000. */
  matches: number;
  /** The turn that first wrote the line in this file, or in which it was said. Null if there is none, or it is not known. */
  turn: { id: string; agent: string; prompt: string | null } | null;
  /** A newer hit has each of its matching lines. */
  isRepeat: boolean;
}

export interface FileHit extends Hit {
  kind: "file";
  path: string;
  /** The newest checkpoint of the current thread holds this version. */
  isCurrent: boolean;
  ignored?: true;
  /** It is text that was in an editor, and not on disk. Only when that was asked for. */
  unsaved?: UnsavedKind;
}

export interface ConversationHit extends Hit {
  kind: "conversation";
  path: null;
  /** `tool` is a call's input or its result. */
  role: "prompt" | "reply" | "tool";
  /** It was read from the copy of an agent's log, and not from what a hook or a save reported. */
  isInLog: boolean;
}

export type SearchHit = FileHit | ConversationHit;

export interface Unsearched {
  checkpoint: string;
  /** Null for a conversation or unsaved text, and "" for the whole folder. */
  path: string | null;
  reason: "damaged" | "too-large";
}

export interface SearchResult {
  /** Newest first. */
  hits: SearchHit[];
  /** It stopped at the limit, so there may be older hits. */
  isCut: boolean;
  unsearched: Unsearched[];
  /** Some checkpoint keeps ignored files, and they were not asked for. */
  leftOutIgnored: boolean;
  /** How far the history went. Given to a later search, it leaves out what has been saved since. */
  upTo: number;
}
