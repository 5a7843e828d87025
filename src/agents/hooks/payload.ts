// Agents add, drop and rename fields, so each is optional, and one of the wrong type counts as absent.
import { clip } from "../../model/wording";

const MAX_TEXT = 200_000;
const MAX_LINE = 200;

export class Payload {
  private readonly fields: Record<string, unknown>;

  constructor(value: unknown) {
    const isObject = typeof value === "object" && value !== null;
    this.fields = isObject ? (value as Record<string, unknown>) : {};
  }

  /** Text that is not JSON gives a payload with no fields. */
  static parse(text: string): Payload {
    try {
      return new Payload(JSON.parse(text));
    } catch {
      return new Payload(undefined);
    }
  }

  get names(): string[] {
    return Object.keys(this.fields);
  }

  /** Here and below, several names are spellings of one field. */
  has(...names: string[]): boolean {
    return this.values(names).length > 0;
  }

  isTrue(name: string): boolean {
    return this.fields[name] === true;
  }

  isFalse(name: string): boolean {
    return this.fields[name] === false;
  }

  number(...names: string[]): number | undefined {
    return this.values(names).find((value): value is number => Number.isFinite(value));
  }

  /** Whole, however long. */
  string(...names: string[]): string | undefined {
    return this.values(names).find(isText);
  }

  text(...names: string[]): string | undefined {
    return shortenText(this.string(...names));
  }

  /** A name or an id, which may come as a number. */
  line(...names: string[]): string | undefined {
    return clip(this.string(...names) ?? String(this.number(...names) ?? ""), MAX_LINE) || undefined;
  }

  /** Some agents send a nested object as a string of JSON. */
  object(...names: string[]): Payload {
    const [value] = this.values(names);
    return typeof value === "string" ? Payload.parse(value) : new Payload(value);
  }

  strings(name: string): string[] {
    return this.list(name)?.filter(isText) ?? [];
  }

  objects(name: string): Payload[] | undefined {
    return this.list(name)?.map((item) => new Payload(item));
  }

  private list(name: string): unknown[] | undefined {
    const value = this.fields[name];
    return Array.isArray(value) ? value : undefined;
  }

  private values(names: string[]): unknown[] {
    return names.map((name) => this.fields[name]).filter((value) => value !== undefined && value !== null);
  }
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

/** As long as a prompt or a message may be. */
export function shortenText(text: string | undefined): string | undefined {
  return text ? shorten(text, MAX_TEXT) : undefined;
}

/** Keeps line breaks, and never ends in half a character. */
export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function eventNameOf(payload: Payload): string {
  return payload.string("hook_event_name", "hookEventName") ?? "";
}
