// Protecting what the rules leave out, on request or by a one-time offer.
import type { SaveResult } from "../../model/results";
import { INCLUSION_NOTE } from "../../model/inclusion";
import { clip, nameSome } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { describeSkipped } from "../writes/write-text";

type NamedFolder = FolderClient & { name: string };

/** Saves as well, so that the paths are protected at once. */
export async function includePaths(
  folder: NamedFolder,
  paths: string[],
  notifier: Notifier,
): Promise<SaveResult> {
  const names = clip(nameSome(paths), 120);
  const result = await withProgress(`Checkpoint: protecting ${names}`, async (options) => {
    await folder.call("include", { paths }, options);
    return folder.call("save", { label: `Included ${names}` }, options);
  });
  const missed = result.skipped.filter(({ path }) => paths.includes(path)).map(describeSkipped);
  if (missed.length > 0) notifier.warn(`Included, but still not protected: ${nameSome(missed)}.`);
  else notifier.info(`Now protecting ${names}, stored unencrypted.`);
  return result;
}

/** The offer is noted before it is shown, so that closing it, or the window, is an answer too. */
export async function offerToProtect(
  folder: NamedFolder,
  { suggestions: paths }: SaveResult,
  notifier: Notifier,
): Promise<void> {
  if (paths.length === 0) return;
  try {
    await folder.call("markOffered", { paths });
  } catch (error) {
    return notifier.error(error, `Could not offer to protect ${nameSome(paths)}.`);
  }
  const [is, it] = paths.length === 1 ? ["is", "it"] : ["are", "them"];
  notifier.info(
    `${nameSome(paths)} in ${folder.name} ${is} ignored, so nothing can bring ${it} back. Protect ${it}? ${INCLUSION_NOTE}`,
    { Protect: () => includePaths(folder, paths, notifier), "No Thanks": () => undefined },
  );
}
