// The session's lists: tasks, decisions and memory references.
import pLimit from "p-limit";
import { CheckpointError } from "../../model/errors";
import type { SessionState } from "../../model/session-state";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { DECISIONS, MEMORY, TASKS, type List } from "../session/lists";
import { openReference } from "../session/open-reference";
import { openTaskFile } from "../session/task-file";
import { quote } from "../ui/plain-text";
import { askAndApply } from "../ui/questions";
import { required, type Arguments } from "./arguments";
import type { Commands } from "./register";
import { editing } from "./session";

export function sessionListCommands(folders: Folders): Commands {
  const inTurn = pLimit(1);

  /** The engine takes a whole list, so it is read at the last moment, and by one change at a time. */
  function change<Item>(
    folder: TrackedFolder,
    list: List<Item>,
    edit: (items: Item[]) => Item[],
  ): Promise<SessionState> {
    return inTurn(async () =>
      folder.call("editSession", list.write(edit(list.read(await folder.call("overview", {}))))),
    );
  }

  function add<Item>(list: List<Item>, append = appendTo(list)): Commands[string] {
    return editing(folders, (given, folder, overview) => {
      const file = list.fileOf?.(overview);
      const question = {
        title: `Add ${list.noun}`,
        placeholder: `Such as: ${list.example}`,
        prompt: file && `It is kept with the session, and is not written to ${file}.`,
      };
      return askAndApply(given.text, question, async (typed) => append(folder, filled(list, typed)));
    });
  }

  function appendTo<Item>(list: List<Item>) {
    return (folder: TrackedFolder, text: string): Promise<SessionState> =>
      change(folder, list, (items) => [...items, list.withText(text)]);
  }

  type Replace<Item> = (by: (old: Item) => Item[]) => Promise<SessionState>;

  function withItem<Item>(
    list: List<Item>,
    act: (given: Arguments, replace: Replace<Item>, text: string) => Promise<SessionState>,
  ): Commands[string] {
    return editing(folders, async (given, folder, overview) => {
      const file = list.fileOf?.(overview, given.item);
      if (file) return openTaskFile(folder.uri, file, given.item);
      const chosen = { item: required(given, "item"), index: given.index };
      const replace: Replace<Item> = (by) =>
        change(folder, list, (items) => {
          const at = positionOf(list, items, chosen);
          return items.flatMap((item, index) => (index === at ? by(item) : [item]));
        });
      return act(given, replace, chosen.item);
    });
  }

  const edit = <Item>(list: List<Item>): Commands[string] =>
    withItem(list, (given, replace, value) =>
      askAndApply(given.text, { title: `Edit ${list.noun}`, value }, (typed) =>
        replace((old) => [list.withText(filled(list, typed), old)]),
      ),
    );
  const remove = <Item>(list: List<Item>): Commands[string] =>
    withItem(list, (_, replace) => replace(() => []));

  return {
    addTask: add(TASKS),
    editTask: edit(TASKS),
    removeTask: remove(TASKS),
    tickTask: withItem(TASKS, ({ done = true }, replace) =>
      replace((old) => [{ ...old, status: done ? "completed" : "pending" }]),
    ),
    addDecision: add(DECISIONS, (folder, text) => folder.call("decide", { text })),
    editDecision: edit(DECISIONS),
    removeDecision: remove(DECISIONS),
    addMemory: add(MEMORY),
    editMemory: edit(MEMORY),
    removeMemory: remove(MEMORY),
    openMemory: editing(folders, (given, folder) => openReference(folder, required(given, "item"))),
  };
}

interface ChosenItem {
  item: string;
  index?: number;
}

/** The list may have changed since its rows were drawn, so the text decides. */
function positionOf<Item>(list: List<Item>, items: Item[], { item, index = 0 }: ChosenItem): number {
  const texts = items.map((each) => list.textOf(each));
  const at = texts[index] === item ? index : texts.indexOf(item);
  if (at !== -1) return at;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    `The session has no ${list.noun.toLowerCase()} ${quote(item)}.`,
    "The Session view lists what it has.",
  );
}

function filled({ noun }: { noun: string }, typed: string): string {
  if (typed.trim() !== "") return typed.trim();
  throw new CheckpointError("INVALID_INPUT", `A ${noun.toLowerCase()} cannot be empty.`, "Type some text.");
}
