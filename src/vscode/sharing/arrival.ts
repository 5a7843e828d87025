import type { Arrived } from "../../model/sharing";
import {
  describeArrival,
  describeWithheld,
  FOLDER_UNTOUCHED,
  threadToOffer,
} from "../../model/wording/sharing";
import { clip, nameSome } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { quote } from "../ui/plain-text";
import { offer } from "../ui/run-command";

/** Says what an import or a pull brought, and offers the write that gets it into the folder. */
export async function announceArrival(
  folder: TrackedFolder,
  arrived: Arrived,
  source: string,
  notifier: Notifier,
): Promise<void> {
  await folder.refresh();
  const headline = describeArrival(arrived, source);
  if (arrived.added.length === 0) return notifier.info(headline);
  const names = arrived.threads.map(({ name }) => quote(name));
  const message = [
    headline,
    `${arrived.added.length === 1 ? "It is" : "They are"} on the thread${names.length === 1 ? "" : "s"} ${nameSome(names)}.`,
    FOLDER_UNTOUCHED,
    clip(describeWithheld(arrived) ?? "", 300),
  ];

  const thread = threadToOffer(arrived, folder.overview?.thread ?? "");
  notifier.info(
    message.filter(Boolean).join(" "),
    thread && {
      ...(thread.next === "merge"
        ? { "Merge…": offer("mergeThread", { folder: folder.key, thread: thread.name }) }
        : { "Restore…": offer("restore", { folder: folder.key, ref: thread.newest.id }) }),
      Compare: offer("compareWithWorkspace", { folder: folder.key, ref: thread.newest.id }),
    },
  );
}
