import { CheckpointError } from "../../model/errors";
import { changesContext, changesFiles } from "../../model/wording/outcome-summary";
import { problemText } from "../../model/wording/remedy-buttons";
import { askInDialog } from "../ui/questions";
import type { Confirm } from "./write";
import { describeOthers, describePreview, WITH_IGNORED } from "./write-text";

export interface WriteQuestion {
  question: string;
  button: string;
  notes?: string[];
  /** Says which work stays. It is left out once the user has chosen to replace some. */
  keeps?: string;
  /** Said instead of asking, when nothing would change. Without it, such a write goes ahead. */
  ifNothing?: string;
  /** Adds a Files Only button when the session state would change too. */
  onFilesOnly?: () => void;
  /** Adds a button when ignored files differ too. */
  onIgnored?: () => void;
}

/** The preview of a revert, a merge or any other write whose files are worth naming one by one. */
export function confirmListing({
  question,
  button,
  notes = [],
  keeps,
  ifNothing,
  onFilesOnly,
  onIgnored,
}: WriteQuestion): Confirm {
  return async (plans, leads) => {
    const offersIgnored = onIgnored && plans.some(({ outcome }) => outcome.ignored.length > 0);
    const isEmpty = !plans.some(({ outcome }) => changesFiles(outcome) || changesContext(outcome));
    if (ifNothing && isEmpty && !offersIgnored) {
      const left = plans.flatMap(({ outcome }) => [
        ...describeOthers(outcome),
        ...outcome.warnings.filter(({ code }) => code === "OUTSIDE_FOLDER").map(problemText),
      ]);
      throw new CheckpointError("NOTHING_TO_DO", ifNothing, left.join(" "));
    }
    const promise = keeps && !plans.some(({ taken }) => taken?.length) ? [keeps] : [];
    const detail = describePreview(plans, {
      leads: [...promise, ...notes, ...leads],
      notes: [],
      listsFiles: true,
    });
    const isBoth = plans.some(({ outcome }) => changesFiles(outcome) && changesContext(outcome));
    const buttons = [
      ...(isEmpty && offersIgnored ? [] : [button]),
      ...(onFilesOnly && isBoth ? ["Files Only"] : []),
      ...(offersIgnored ? [WITH_IGNORED] : []),
    ];
    const choice = await askInDialog({ question, paragraphs: [detail], buttons });
    if (choice === WITH_IGNORED) onIgnored?.();
    else if (choice !== button) onFilesOnly?.();
    return choice === WITH_IGNORED ? "replan" : undefined;
  };
}
