import type { CommandDefinition } from "../command";
import { cat } from "./cat";
import { config } from "./config";
import { diff } from "./diff";
import { doctor, verify } from "./health";
import { include } from "./include";
import { list } from "./list";
import { deleteCheckpoint, label, pin, unpin } from "./organise";
import { relink } from "./relink";
import { restore } from "./restore";
import { phase, save } from "./save";
import { show } from "./show";
import { status } from "./status";
import { redo, undo } from "./undo";

/** In the order of the help. */
export const COMMANDS: CommandDefinition[] = [
  save,
  list,
  show,
  status,
  diff,
  cat,
  restore,
  undo,
  redo,
  phase,
  label,
  pin,
  unpin,
  deleteCheckpoint,
  include,
  verify,
  doctor,
  relink,
  config,
];
