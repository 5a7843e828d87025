// What a write to the folder does to the session state. Every write passes through here, and each part is of one kind:
//
// - Read from files: the tasks and the step of a followed task list, and a phase that was detected. They follow the files.
// - Said by a person: decisions, answers to requests, and tasks and memory references that were added by hand. They are
//   never rewound or dropped. Prompts are not either, since each stays with its turn.
// - The rest belongs to a checkpoint: a phase or step that someone set, what an agent reported, and the channels.
import type { ThreadState } from "../model/session-state";
import type { ProjectPlan, WorkflowDefinition } from "../model/workflow";
import { withPersonsNotes } from "./notes";
import { following, gatesOnTheWay } from "./plans/follow";
import { withoutRemovedTasks } from "./tasks";

export interface StateWrite {
  current: ThreadState;
  /** What the write would make of it: a checkpoint's state, a merge of two, or the current one. */
  wanted: ThreadState;
  /**
   * `same` stays on the thread, and `new` starts one from it. `other` goes to a thread that has its own notes and gates.
   * `replay` is an undo or a redo, whose `wanted` keeps all that was said, but for what its write brought from elsewhere.
   */
  thread: "same" | "new" | "other" | "replay";
  /** The folder ends up with the files that `wanted` was about, so the approvals that it had still hold. */
  hasItsFiles: boolean;
  /** What the files say afterwards. `undefined` when that is not known, or when the write has no part in it. */
  plan: ProjectPlan | null | undefined;
}

/** The gated phase that a write would carry other files into than were approved for it, as a merge can. */
export function gateInTheWay(
  { current, wanted, hasItsFiles }: Omit<StateWrite, "plan">,
  definition: WorkflowDefinition,
): string | undefined {
  return hasItsFiles || wanted.phase === null
    ? undefined
    : gatesOnTheWay(definition, current.phase, wanted.phase)[0];
}

export function stateAfterWrite(write: StateWrite, definition: WorkflowDefinition): ThreadState {
  const { current, wanted, thread, plan } = write;
  const { phase, isPhaseByPerson, step, followed } = gateInTheWay(write, definition) ? current : wanted;
  const notes =
    thread === "same" || thread === "new" ? withPersonsNotes(wanted.notes, current.notes) : wanted.notes;
  const gate = { same: current.gate, replay: current.gate, new: null, other: wanted.gate }[thread];
  const state = withoutRemovedTasks(
    { ...wanted, phase, isPhaseByPerson, step, followed, notes, gate },
    wanted.notes.tasks,
  );
  return plan === undefined ? state : following(state, plan, definition, "write");
}
