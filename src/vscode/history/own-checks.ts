import type { Check } from "../../model/workflow";
import type { FolderClient } from "../../service/client";

const MAX_SEARCHED = 200;

/** The only checks whose commands may be suggested, since anyone can write an imported one. The last to count is first. */
export async function checksRunHere(folder: FolderClient): Promise<Check[]> {
  const checked = await folder.call("list", { hasCheck: true, inherited: true, limit: MAX_SEARCHED });
  return checked
    .filter(({ arrivedAt }) => !arrivedAt)
    .flatMap(({ check, checks }) => [...(check ? [check] : []), ...checks]);
}
