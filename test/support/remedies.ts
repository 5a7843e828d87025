import type { Remedy } from "../../src/model/remedy";
import { BUTTONS } from "../../src/model/wording/remedy-buttons";

const FIELDS = {
  ref: "latest",
  path: "notes.md",
  from: "/old",
  folder: "/worktree",
  value: "N",
  channel: "budget",
  id: "gate_1",
  agent: "claude",
  remote: "usb",
  variable: "CHECKPOINT_PASSWORD_USB",
};

/** One of each kind, with every field that any kind has. */
export const EVERY_REMEDY = Object.keys(BUTTONS).map(
  (kind) => ({ kind, key: "maxFiles", ...FIELDS }) as Remedy,
);
