import { entryFor, remediesIn, type Advice } from "../../model/remedy";
import { BUTTONS } from "../../model/wording/remedy-buttons";
import { offer, openSetting } from "./run-command";

/** By title, in the order shown. */
export type Buttons = Record<string, () => unknown>;

/** A button for each remedy that can be carried out here. Without a folder, its command asks for one. */
export function buttonsFor(advice: Advice = "", folder?: string): Buttons {
  const buttons: Buttons = {};
  for (const remedy of remediesIn(advice)) {
    const entry = entryFor(BUTTONS, remedy);
    if (remedy.isElsewhere || typeof entry === "string") continue;
    if ("setting" in entry) buttons["Open Setting"] = () => openSetting(`checkpoint.${entry.setting}`);
    else buttons[entry.title] = offer(entry.command, { ...entry.given, folder });
  }
  return buttons;
}
