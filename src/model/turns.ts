import type { Change } from "./checkpoint";
import type { Check } from "./workflow";
import type { OutsideFile } from "./outside";

/** One prompt and the edits that answer it, its subagents' included. */
export interface Turn {
  /** As a REF, it names the turn's last checkpoint. */
  id: string;
  prompt: string | null;
  agent: string;
  session: string;
  /** The git branch of its last checkpoint. */
  branch: string | null;
  /** ISO time. */
  startedAt: string;
  /** Null while it is open, and if its end was never reported. */
  endedAt: string | null;
  isWorking: boolean;
  /** A write has taken back all of its changes. */
  undone: boolean;
  /** Its own, from first to last: nothing that anyone else changed meanwhile. */
  changes: Change[];
  /** Of the text files among them whose versions are still stored. */
  lines: { added: number; removed: number };
  /** The files outside the folder that its edit tools wrote, if any. Undoing it leaves them. */
  outside?: OutsideFile[];
  /** The paths that it may have changed too. Undoing it asks about them. */
  unsure: string[];
  /** Some changes are taken as its own only because it was the one open turn. */
  isInferred: boolean;
  /** Set when it changed git's own state: HEAD, a branch, a tag, a stash or the index. */
  changesGit?: true;
  /** The last test or build that ran on the files as it left them. */
  check: Check | null;
  /** The id of the checkpoint that holds the folder as it was at the prompt, or the nearest before that. */
  before: string | null;
  /** The id of its last checkpoint. */
  after: string;
  /** It came in a bundle or from a remote, so that its text is not to be trusted. */
  hasArrived: boolean;
}
