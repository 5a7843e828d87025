import type { CommandGroup } from "../command";
import { bisect } from "./bisect";
import { blame } from "./blame";
import { brief, handoff } from "./brief";
import { exportBundle, importBundle } from "./bundle";
import { cat } from "./cat";
import { commit } from "./commit";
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
import { review } from "./review";
import { rewind } from "./rewind";
import { run } from "./run";
import { phase, save } from "./save";
import { search } from "./search";
import { decide, set, step } from "./session";
import { show } from "./show";
import { stats } from "./stats";
import { status } from "./status";
import { stores } from "./stores";
import { switchThread, threads } from "./threads";
import { transcript } from "./transcript";
import { turns } from "./turns";
import { redo, undo } from "./undo";
import { watch } from "./watch";
import { worktrees } from "./worktrees";

/** In the order of the help. */
export const COMMANDS: CommandGroup[] = [
  { heading: "Start with these", commands: [save, restore, undo] },
  { heading: "Next", commands: [list, diff, status, connect] },
  { heading: "Review", isTerse: true, commands: [review, commit] },
  {
    heading: "Look back",
    isTerse: true,
    commands: [turns, show, cat, history, search, blame, bisect, transcript],
  },
  { heading: "Take back", isTerse: true, commands: [revert, rewind, redo] },
  { heading: "Threads", isTerse: true, commands: [fork, switchThread, merge, threads, worktrees] },
  { heading: "Workflow", isTerse: true, commands: [phase, step, decide, set, gate, brief, handoff] },
  { heading: "Automation", isTerse: true, commands: [run, watch, disconnect, hook, mcp] },
  { heading: "Sharing", isTerse: true, commands: [exportBundle, importBundle, remote, push, pull] },
  { heading: "Tidying", isTerse: true, commands: [label, pin, unpin, deleteCheckpoint, prune, forget] },
  { heading: "Upkeep", isTerse: true, commands: [config, include, doctor, verify, stats, stores, relink] },
];
