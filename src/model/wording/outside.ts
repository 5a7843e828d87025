// What the front ends say about a file that an agent wrote outside the folder.
import type { NoCopyReason, OutsideFile } from "../outside";

const NO_COPY_WORDS: Record<NoCopyReason, string> = {
  unseen: "no copy: the agent reported it only afterwards",
  "too-large": "no copy: too large",
  unreadable: "no copy: it could not be read",
  "no-room": "no copy: removed to make room",
  excluded: "no copy: a .checkpointignore lists it",
  off: "no copy: the setting keepIgnored is off",
  elsewhere: "this turn is recorded there too",
  removed: "no copy: removed from the history",
  worktree: "a worktree that was removed, and can be recovered",
  "unsaved-worktree": "a worktree that was removed before it could be saved",
};

/** "copy kept", "created" */
export function notesOnOutsideFile({ isNew, noCopy, folder }: OutsideFile): string {
  const copy = noCopy ? NO_COPY_WORDS[noCopy] : isNew ? "created" : "copy kept";
  return folder === undefined ? copy : `in ${folder}, which has its own history; ${copy}`;
}
