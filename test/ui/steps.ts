// Things that a person does with the extension, each waiting for the sign that it is done.
import type { Editor } from "../support/editor";

export function seeProtected(editor: Editor, phase = "Checkpoint") {
  return editor.statusBarItems(`${phase} · Protected`).waitFor();
}

export async function save(editor: Editor, label: string) {
  await editor.runCommand("Checkpoint: Save");
  await editor.answer(label);
  await editor.statusBarItems(`Saved "${label}"`).waitFor();
}

export async function setPhase(editor: Editor, phase: string) {
  await editor.runCommand("Checkpoint: Set Phase");
  await editor.pick(phase);
  await seeProtected(editor, phase);
}

/** Stops at the preview, and returns its text. */
export async function previewRestore(editor: Editor, label: string) {
  await editor.runCommand("Checkpoint: Restore");
  await editor.pick(startingWith(label));
  return editor.dialog().innerText();
}

export async function confirmRestore(editor: Editor, label: string) {
  await editor.answerDialog(/^Restore$/);
  await editor.notifications(`Restored "${label}"`).waitFor();
}

/** Safety and restore checkpoints quote the label too, but not at the start. */
export function startingWith(label: string) {
  return new RegExp(`^\\s*${label}`);
}
