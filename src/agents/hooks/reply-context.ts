// The context in one hook's reply, which every folder of the event adds to.
import { shorten } from "./payload";

/** Above 10,000 characters, or bytes for some, agents drop the text or put a preview in its place. */
const MAX_CONTEXT = 9500;
const BETWEEN = "\n\n";

export class ReplyContext {
  private readonly parts: string[] = [];
  private lastWhole: Promise<unknown> = Promise.resolve();

  constructor(private readonly onChange: (text: string) => void) {}

  /** Its end is cut off if there is no room for it. */
  add(text: string): void {
    this.parts.push(text);
    this.changed();
  }

  /** For text that is given only once. `write` is told how many bytes are left, and nothing added later displaces it. */
  addWhole(heading: string, write: (room: number) => Promise<string | null>): Promise<void> {
    const fill = async (): Promise<void> => {
      const room = MAX_CONTEXT - Buffer.byteLength(this.text + BETWEEN + heading);
      const place = this.parts.push("") - 1;
      const text = await write(room);
      if (text === null) return;
      this.parts[place] = heading + text;
      this.changed();
    };
    const added = this.lastWhole.then(fill);
    this.lastWhole = Promise.allSettled([added]);
    return added;
  }

  private get text(): string {
    return this.parts.filter(Boolean).join(BETWEEN);
  }

  private changed(): void {
    this.onChange(shorten(this.text, MAX_CONTEXT));
  }
}
