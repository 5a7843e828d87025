// One quick pick that searches as the user types, and fills as the hits come.
import * as vscode from "vscode";
import { hasCode, toCheckpointError } from "../../model/errors";
import type { SearchHit } from "../../model/search";
import { clip } from "../../model/wording";
import { inEditorWords, problemText } from "../../model/wording/remedy-buttons";
import { describeUnsearched, factsOfHit, placeOfHit, turnOfHit } from "../../model/wording/search";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";

const PAGE = 100;
const TYPING_PAUSE_MS = 150;
const TITLE = "Search Versions and Conversations";

const RESTORE = { iconPath: new vscode.ThemeIcon("history"), tooltip: "Restore This Version" };
const WITH_IGNORED = { iconPath: new vscode.ThemeIcon("eye-closed"), tooltip: "Search Ignored Files Too" };
const WITHOUT_IGNORED = { iconPath: new vscode.ThemeIcon("eye"), tooltip: "Leave Out Ignored Files" };
const ROLE_ICONS = { prompt: "comment", reply: "comment-discussion", tool: "tools" };

export interface Query {
  text: string;
  ignored: boolean;
}

export interface Found {
  folder: TrackedFolder;
  hit: SearchHit;
}

type Item = vscode.QuickPickItem & { found?: Found };

const LOAD_MORE: Item = { label: "Load more", alwaysShow: true };

/** `query` follows what the user types and chooses, so that the next search can start from it. */
export function pickHit(
  folders: readonly TrackedFolder[],
  query: Query,
): Promise<Found & { action: "open" | "restore" }> {
  const pick = vscode.window.createQuickPick<Item>();
  // VS Code has `sortByLabel` without declaring it. With it on, the best match would come first, and not the newest.
  Object.assign(pick, { sortByLabel: false, keepScrollPosition: true, value: query.text });
  pick.placeholder = "Text from any past version of a file, or from a conversation";
  let running = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let limit = PAGE;

  function show(items: Item[]): void {
    const [active] = pick.activeItems;
    pick.items = items;
    if (active && active !== items[0] && items.includes(active)) pick.activeItems = [active];
  }

  async function search(signal: AbortSignal, earlier: readonly Item[]): Promise<void> {
    const lists = folders.map((): Item[] => []);
    const merged = (): Item[] =>
      lists.length === 1 ? lists.flat() : lists.flat().sort((a, b) => timeOf(b).localeCompare(timeOf(a)));
    const searchIn = async (folder: TrackedFolder, list: Item[]): Promise<Item[]> => {
      const add = (hits: readonly SearchHit[] = []): void => {
        if (signal.aborted || hits.length === 0) return;
        for (const hit of hits) list.push(itemOf({ folder, hit }, folders.length > 1));
        if (lists.flat().length > earlier.length) show(withEarlier(merged(), earlier));
      };
      try {
        const input = { ...query, limit, withUnsaved: true };
        const result = await folder.call("search", input, { signal, onProgress: ({ hits }) => add(hits) });
        add(result.hits.slice(list.length));
        const notes = describeUnsearched(result.unsearched).map((each) =>
          note("warning", inEditorWords(each)),
        );
        return result.isCut ? [...notes, LOAD_MORE] : notes;
      } catch (error) {
        return hasCode(error, "CANCELLED") ? [] : [note("error", problemText(toCheckpointError(error)))];
      }
    };
    const notes = await Promise.all(folders.map((folder, index) => searchIn(folder, lists[index] ?? [])));
    if (signal.aborted) return;
    const items = [...withEarlier(merged(), earlier), ...new Set(notes.flat())];
    show(items.length > 0 ? items : [note("info", "Nothing was found.")]);
    pick.busy = false;
  }

  function restart(earlier: Item[] = []): void {
    running.abort();
    clearTimeout(timer);
    const { signal } = (running = new AbortController());
    limit = earlier.length > 0 ? limit + PAGE : PAGE;
    query.text = pick.value;
    pick.title = query.ignored ? `${TITLE}, with Ignored Files` : TITLE;
    pick.buttons = [query.ignored ? WITHOUT_IGNORED : WITH_IGNORED];
    pick.items = earlier;
    pick.activeItems = earlier.slice(-1);
    pick.busy = query.text.trim() !== "";
    if (pick.busy) timer = setTimeout(() => void search(signal, earlier), TYPING_PAUSE_MS);
  }

  const answer = new Promise<(Found & { action: "open" | "restore" }) | undefined>((resolve) => {
    pick.onDidChangeValue((text) => text !== query.text && restart());
    pick.onDidTriggerButton(() => {
      query.ignored = !query.ignored;
      restart();
    });
    pick.onDidTriggerItemButton(({ item }) => item.found && resolve({ ...item.found, action: "restore" }));
    pick.onDidAccept(() => {
      const [item] = pick.selectedItems;
      if (item === LOAD_MORE) restart(pick.items.filter(({ found }) => found));
      else if (item?.found) resolve({ ...item.found, action: "open" });
    });
    pick.onDidHide(() => resolve(undefined));
  });
  restart();
  pick.show();
  return answerTo(
    answer.finally(() => {
      running.abort();
      clearTimeout(timer);
      pick.dispose();
    }),
  );
}

/** The same rows stay the same objects, so that the highlight stays where it was. */
function withEarlier(items: Item[], earlier: readonly Item[]): Item[] {
  const keyOf = ({ label, detail }: Item): string => `${label}\n${detail}`;
  const known = new Map(earlier.map((item) => [keyOf(item), item]));
  return items.map((item) => {
    const same = known.get(keyOf(item));
    known.delete(keyOf(item));
    return same ? Object.assign(same, item) : item;
  });
}

function timeOf({ found }: Item): string {
  return found?.hit.at ?? "";
}

function itemOf(found: Found, namesFolder: boolean): Item {
  const { folder, hit } = found;
  const facts = [namesFolder && folder.name, ...factsOfHit(hit), turnOfHit(hit)];
  return {
    label: plainText(clip(hit.text, 300)),
    detail: plainText(clip([placeOfHit(hit), ...facts].filter(Boolean).join(" · "), 500)),
    iconPath: new vscode.ThemeIcon(
      hit.kind === "file" ? (hit.unsaved ? "edit" : "file") : ROLE_ICONS[hit.role],
    ),
    buttons: hit.kind === "file" && hit.unsaved !== "untitled" && !hit.worktree ? [RESTORE] : [],
    alwaysShow: true,
    found,
  };
}

function note(icon: string, text: string): Item {
  return { label: plainText(text), iconPath: new vscode.ThemeIcon(icon), alwaysShow: true };
}
