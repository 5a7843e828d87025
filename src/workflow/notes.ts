// The thread's own lists: decisions, tasks and memory references. A person's entries go only when a person removes them.
import { createHash } from "node:crypto";
import type { Note, Notes } from "../model/session-state";

export function keyOfNote({ at, text }: Note): string {
  return `${at} ${text}`;
}

function digestOf(note: Note): string {
  return createHash("sha256").update(keyOfNote(note)).digest("hex").slice(0, 12);
}

/** Gives a test of whether a person has removed a note. */
export function removalsIn({ removed }: Notes): (note: Note) => boolean {
  const digests = new Set(removed);
  return (note) => digests.size > 0 && digests.has(digestOf(note));
}

export function inOrderOfTime<T extends Note>(notes: readonly T[]): T[] {
  return notes.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** `notes`, with all that a person has added, ticked or removed in `other`. */
export function withPersonsNotes(notes: Notes, other: Notes): Notes {
  const removed = new Set([...other.removed, ...notes.removed]);
  const join = <T extends Note>(own: T[], others: T[], later = (_own: T, theirs: T): T => theirs): T[] => {
    const byKey = new Map(own.map((note) => [keyOfNote(note), note]));
    const persons = others.filter(({ byAgent }) => !byAgent);
    const known = new Set(persons.map(keyOfNote));
    return [
      ...persons.map((note) => later(byKey.get(keyOfNote(note)) ?? note, note)),
      ...own.filter((note) => !known.has(keyOfNote(note))),
    ].filter((note) => removed.size === 0 || !removed.has(digestOf(note)));
  };
  const decisions = join(notes.decisions, other.decisions);
  const places = new Map(notes.decisions.map((note, place) => [keyOfNote(note), place]));
  const placeOf = (note: Note): number => places.get(keyOfNote(note)) ?? places.size;
  decisions.sort((a, b) => placeOf(a) - placeOf(b));
  return {
    decisions: decisions.every((note) => places.has(keyOfNote(note))) ? decisions : inOrderOfTime(decisions),
    tasks: join(notes.tasks, other.tasks, (own, theirs) => (own.ticks > theirs.ticks ? own : theirs)),
    memory: join(notes.memory, other.memory),
    removed: [...removed],
  };
}

/** Puts a person's version of some lists in place, and remembers what they left out. */
export function editedByPerson(notes: Notes, lists: Partial<Omit<Notes, "removed">>): Notes {
  const edited = { ...notes, ...lists };
  const digestsIn = ({ decisions, tasks, memory }: Notes): string[] =>
    [...decisions, ...tasks, ...memory].map(digestOf);
  const kept = new Set(digestsIn(edited));
  const removed = new Set([...notes.removed, ...digestsIn(notes)].filter((digest) => !kept.has(digest)));
  return { ...edited, removed: [...removed] };
}

/** Gives a function that hands out each item once, by its text, so that two with one text stay two. */
export function takerOf<T>(
  items: readonly T[],
  textOf: (item: T) => string,
): (text: string) => T | undefined {
  const byText = new Map<string, T[]>();
  for (const item of items.toReversed())
    (byText.get(textOf(item)) ?? byText.set(textOf(item), []).get(textOf(item)))?.push(item);
  return (text) => byText.get(text)?.pop();
}
