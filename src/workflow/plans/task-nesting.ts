// Finds each task's parent. Kiro often leaves out the indent, so numbers count as well, and win where they differ.

interface Entry<Task> {
  task: Task;
  position: number;
  indent: number;
  /** "2.1" for the title "2.1 Add the form". */
  number: string | undefined;
  /** False for a number with no dot, which may only be a count, as in "3 retries". */
  isNumbered: boolean;
}

/** Takes the tasks of one list, in order. */
export class TaskNesting<Task extends { title: string }> {
  private readonly byIndent: Entry<Task>[] = [];
  private readonly byNumber: Entry<Task>[] = [];
  private count = 0;

  /** Call for every heading and list item: it ends the items that are indented as far or further. */
  closeItems(indent: number): void {
    popUntil(this.byIndent, (above) => above.indent < indent);
  }

  /** Returns the task's parent. */
  add(task: Task, indent: number): Task | undefined {
    const [start = "", number] = /^[*_]*(\d+(?:\.\d+)+|\d+(?=[.\s]))\.?/.exec(task.title) ?? [];
    const entry = { task, position: this.count++, indent, number, isNumbered: start.includes(".") };
    const outer = this.byIndent.at(-1);
    const numbered = entry.isNumbered
      ? popUntil(this.byNumber, (above) => !!number?.startsWith(`${above.number}.`))
      : undefined;
    this.byIndent.push(entry);
    if (number) this.byNumber.push(entry);
    const isOuterNearer = outer && mayHold(outer, entry) && outer.position > (numbered?.position ?? -1);
    return (isOuterNearer ? outer : numbered)?.task;
  }
}

/** Between two numbered tasks an indent means nothing, except that "1.0" heads the "1.1" indented under it. */
function mayHold<Task>(above: Entry<Task>, entry: Entry<Task>): boolean {
  return !above.isNumbered || !entry.isNumbered || !!above.number?.endsWith(".0");
}

/** Returns the item that is left on top. */
function popUntil<Item>(stack: Item[], isKept: (item: Item) => boolean): Item | undefined {
  stack.length = stack.findLastIndex(isKept) + 1;
  return stack.at(-1);
}
