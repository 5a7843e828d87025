// The short question that comes before the plan, when a checkpoint is from another git branch.
import type { OtherBranch } from "../../model/results";
import { clip } from "../../model/wording";
import { SWITCH_AND_RESTORE } from "../../model/wording/remedy-buttons";
import { askInDialog } from "../ui/questions";

export const REAPPLY = "Reapply…";
const RESTORE_HERE = "Restore Here…";

/** There is a branch for each folder. Every answer leads to a plan. Nothing is asked if there is only one way. */
export async function askHowToRestore(subject: string, branches: OtherBranch[]): Promise<string | undefined> {
  const [there, here] = (["name", "current"] as const).map((side) =>
    [...new Set(branches.map((branch) => clip(branch[side] ?? "a detached HEAD", 100)))].join(" and "),
  );
  const ways = [
    branches.some(({ canSwitch }) => canSwitch) && {
      button: SWITCH_AND_RESTORE,
      effect: "goes to that branch. Uncommitted work here is kept in a checkpoint.",
    },
    branches.some(({ canReapply }) => canReapply) && {
      button: REAPPLY,
      effect: "brings only its uncommitted work to this branch.",
    },
    { button: RESTORE_HERE, effect: "writes all of its files on this branch, as uncommitted changes." },
  ].filter((way) => way !== false);
  if (ways.length === 1) return undefined;
  const obstacle = branches.find((branch) => branch.obstacle)?.obstacle;
  return askInDialog({
    question: `Restore ${subject} from another branch?`,
    paragraphs: [
      `It was taken on ${there}, and you are on ${here}.${obstacle ? ` A switch is not possible, because ${obstacle}.` : ""}`,
      ways.map(({ button, effect }) => `• ${button.replace("…", "")} ${effect}`).join("\n"),
    ],
    buttons: ways.map(({ button }) => button),
  });
}
