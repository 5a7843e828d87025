import type { CommandDefinition } from "../command";
import { bisect } from "./bisect";
import { blame } from "./blame";
import { brief, handoff } from "./brief";
import { exportBundle, importBundle } from "./bundle";
import { cat } from "./cat";
import { config } from "./config";
import { connect, disconnect } from "./connect";
import { diff } from "./diff";
import { forget } from "./forget";
import { fork } from "./fork";
import { gate } from "./gate";
import { doctor, verify } from "./health";
import { history } from "./history";
import { hook } from "./hook";
import { include } from "./include";
import { list } from "./list";
import { mcp } from "./mcp";
import { merge } from "./merge";
import { deleteCheckpoint, label, pin, unpin } from "./organise";
import { prune } from "./prune";
import { pull, push } from "./push";
import { relink } from "./relink";
import { remote } from "./remote";
import { restore } from "./restore";
import { revert } from "./revert";
import { run } from "./run";
import { phase, save } from "./save";
import { decide, set, step } from "./session";
import { show } from "./show";
import { stats } from "./stats";
import { status } from "./status";
import { stores } from "./stores";
import { switchThread } from "./switch";
import { threads } from "./threads";
import { transcript } from "./transcript";
import { redo, undo } from "./undo";
import { watch } from "./watch";

/** In the order of the help. */
export const COMMANDS: CommandDefinition[] = [
  save,
  list,
  show,
  status,
  diff,
  cat,
  history,
  blame,
  restore,
  revert,
  undo,
  redo,
  fork,
  switchThread,
  merge,
  threads,
  bisect,
  phase,
  step,
  decide,
  set,
  gate,
  brief,
  handoff,
  run,
  watch,
  connect,
  disconnect,
  hook,
  transcript,
  mcp,
  exportBundle,
  importBundle,
  remote,
  push,
  pull,
  label,
  pin,
  unpin,
  deleteCheckpoint,
  include,
  prune,
  forget,
  stats,
  stores,
  verify,
  doctor,
  relink,
  config,
];
