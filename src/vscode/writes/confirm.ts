import { CheckpointError } from "../../model/errors";
import { changesContext, changesFiles } from "../../model/wording/outcome-summary";
import { askInDialog } from "../ui/questions";
import type { Confirm } from "./write";
import { describeOthers, describePreview } from "./write-text";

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
}

/** The preview of a revert, a merge or any other write whose files are worth naming one by one. */
export function confirmListing({
  question,
  button,
  notes = [],
  keeps,
  ifNothing,
  onFilesOnly,
}: WriteQuestion): Confirm {
  return async (plans, leads) => {
    if (ifNothing && !plans.some(({ outcome }) => changesFiles(outcome) || changesContext(outcome))) {
      const left = plans.flatMap(({ outcome }) => describeOthers(outcome));
      throw new CheckpointError("NOTHING_TO_DO", ifNothing, left.join(" "));
    }
    const promise = keeps && !plans.some(({ taken }) => taken?.length) ? [keeps] : [];
    const detail = describePreview(plans, {
      leads: [...promise, ...notes, ...leads],
      notes: [],
      listsFiles: true,
    });
    const isBoth = plans.some(({ outcome }) => changesFiles(outcome) && changesContext(outcome));
    const buttons = onFilesOnly && isBoth ? [button, "Files Only"] : [button];
    if ((await askInDialog({ question, paragraphs: [detail], buttons })) !== button) onFilesOnly?.();
  };
}
