// What a record refers to. Each hash field says so in its schema, and all that follows hashes reads it from there.
import * as z from "zod";
import type { Hash } from "../../model/tree";

/** `OBJECT_KINDS` describes each. */
export type ObjectKind =
  | "tree"
  | "file"
  | "state"
  | "workflow"
  | "agent"
  | "words"
  | "channel"
  | "transcript"
  | "unsaved"
  | "changes"
  | "actors"
  | "edits"
  | "plannedEdits"
  | "paths"
  | "plan"
  | "outside"
  | "reviewed"
  | "comments"
  | "graphStep"
  | "graphWrites"
  | "graphValue"
  | "gitState"
  | "gitObjects"
  | "gitObject"
  | "withheld"
  | "standIn"
  | "senderWithheld";

export interface Reference {
  kind: ObjectKind;
  hash: Hash;
  /** Where the record states it. */
  size?: number;
  /** Of an entry in a tree. */
  name?: string;
  /** It was declared with `mentions`. */
  isWeak?: true;
}

/** Stands where a purge has taken a hash out. No object has it. */
export const ERASED: Hash = "0".repeat(64);

/** For notes and messages. A record that uses it does not compile: use `refersTo` or `mentions`. */
export const hashShape: z.ZodType<Hash> = z.string().regex(/^[0-9a-f]{64}$/);

/** Like `isHash`, this property exists only for the compiler. */
type DeclaredHash = Hash & { readonly isDeclared?: true };

const declared = z.registry<Pick<Reference, "kind" | "isWeak">>();

function declare<T>(shape: z.ZodType<T>, meaning: Pick<Reference, "kind" | "isWeak">): z.ZodType<T> {
  declared.add(shape, meaning);
  return shape;
}

/** The hash of an object that is kept for as long as the record is. */
export function refersTo(kind: ObjectKind): z.ZodType<DeclaredHash> {
  return declare(hashShape.clone(), { kind });
}

/** The same, with the object's size. A purge removes both together. */
export function refersToSized(kind: ObjectKind): z.ZodType<{ hash: DeclaredHash; size: number }> {
  return declare(z.object({ hash: hashShape, size: z.int().min(0) }), { kind });
}

/** The hash of an object that may be pruned, because the record's readers can do without it. */
export function mentions(kind: ObjectKind): z.ZodType<DeclaredHash> {
  return declare(hashShape.clone(), { kind, isWeak: true });
}

/** The same, with the object's size. */
export function mentionsSized(kind: ObjectKind): z.ZodType<{ hash: DeclaredHash; size: number }> {
  return declare(z.object({ hash: hashShape, size: z.int().min(0) }), { kind, isWeak: true });
}

/** The names of the fields, at any depth, that hold a hash without the property `Unless`. */
type HashFields<T, Unless, Field = "itself"> = T extends string
  ? Unless extends keyof T
    ? never
    : "isHash" extends keyof T
      ? Field
      : never
  : T extends readonly (infer Item)[]
    ? HashFields<Item, Unless, Field>
    : T extends object
      ? { [Key in keyof T]-?: HashFields<T[Key], Unless, Key> }[keyof T]
      : never;
type UndeclaredIn<T> = HashFields<T, "isDeclared">;

/** For code that must treat each field of a record that refers to an object. */
export type ReferringFields<T> = keyof {
  [Key in keyof T as [HashFields<T[Key], "none">] extends [never] ? never : Key]: 0;
};

/** A schema in which every hash is declared. For any other, the compiler's message names the field. */
export type Declared<T> = z.ZodType<T> &
  ([UndeclaredIn<T>] extends [never] ? unknown : { needsRefersTo: UndeclaredIn<T> });

/** The objects that a value needs, in the order of its schema. It does not read them. */
export function referencesOf<T>(shape: Declared<T>, value: NoInfer<ReadonlyDeep<T>>): Reference[] {
  const references: Reference[] = [];
  const replace = (reference: Reference): Hash => {
    references.push(reference);
    return reference.hash;
  };
  STRONG.of(shape)?.(value, { replace });
  return references;
}

export type ReadonlyDeep<T> = T extends string | ((...args: never[]) => unknown)
  ? T
  : { readonly [K in keyof T]: ReadonlyDeep<T[K]> };

export interface Rewrite {
  /** Called for weak references too. Null empties the field, or erases the hash if the field is required. */
  replace(reference: Reference): Hash | null;
  /** Called for each object that has changed, to correct the fields that follow from its hashes. */
  amend?(changed: object, original: object): object;
}

/** The value with other hashes. Gives the very same value if none changes. */
export function mapReferences<T>(shape: Declared<T>, value: NoInfer<T>, rewrite: Rewrite): T {
  return (ALL.of(shape)?.(value, rewrite) ?? value) as T;
}

/** Whether `referencesOf` can find anything in a value of this schema. */
export function needsObjects(shape: z.ZodType): boolean {
  return STRONG.of(shape) !== undefined;
}

/** `empty` is what the field holds when it refers to nothing, if it may. */
type Mapper = (value: unknown, rewrite: Rewrite, empty?: { value: null | undefined }) => unknown;
type Shape = z.core.$ZodType;
type Fields = Record<string, unknown>;

/** Turns schemas into functions that visit only the fields with hashes in them. */
class Mappers {
  private readonly known = new WeakMap<Shape, Mapper | undefined>();

  constructor(private readonly includesWeak: boolean) {}

  /** `undefined` for a schema with nothing to visit. */
  of(shape: Shape): Mapper | undefined {
    if (!this.known.has(shape)) this.known.set(shape, this.compile(shape));
    return this.known.get(shape);
  }

  private compile(shape: Shape): Mapper | undefined {
    const meaning = declared.get(shape);
    if (meaning) return meaning.isWeak && !this.includesWeak ? undefined : hashMapper(meaning);
    const { def } = (shape as z.core.$ZodTypes)._zod;
    switch (def.type) {
      case "optional":
      case "nullable": {
        const inner = this.of(def.innerType);
        const empty = { value: def.type === "nullable" ? null : undefined };
        return inner && ((value, rewrite) => value && inner(value, rewrite, empty));
      }
      case "readonly":
      case "default":
        return this.of(def.innerType);
      case "pipe":
        return this.of(def.out);
      case "object":
      case "tuple": {
        const shapes = Object.entries<Shape>(def.type === "object" ? def.shape : def.items);
        const keys = shapes.flatMap(([key, each]) => (this.of(each) ? key : []));
        const mappers = new Map(shapes.map(([key, each]) => [key, this.of(each)]));
        return keys.length > 0
          ? fieldsMapper(
              () => keys,
              (key) => mappers.get(key),
            )
          : undefined;
      }
      case "array":
      case "record": {
        const inner = this.of(def.type === "array" ? def.element : def.valueType);
        return inner && fieldsMapper(Object.keys, () => inner);
      }
      case "union": {
        const options = def.options.filter((option) => this.of(option));
        if (options.length === 0) return undefined;
        return (value, rewrite, empty) => {
          const option = options.find((each) => isOption(def, each, value));
          return option ? this.of(option)?.(value, rewrite, empty) : value;
        };
      }
      default:
        if (["string", "number", "boolean", "literal", "enum", "null", "custom"].includes(def.type))
          return undefined;
        throw new TypeError(`References cannot be found in a schema of type "${def.type}".`);
    }
  }
}

const [STRONG, ALL] = [new Mappers(false), new Mappers(true)];

function hashMapper(meaning: Pick<Reference, "kind" | "isWeak">): Mapper {
  return (value, rewrite, empty) => {
    const isBare = typeof value === "string";
    const { hash, size } = isBare ? { hash: value, size: undefined } : (value as Required<Reference>);
    const fresh = rewrite.replace({ ...meaning, hash, size });
    if (fresh === hash) return value;
    if (fresh === null && empty) return empty.value;
    return isBare ? (fresh ?? ERASED) : { hash: fresh ?? ERASED, size: fresh ? size : 0 };
  };
}

function fieldsMapper(
  keysOf: (value: Fields) => string[],
  mapperOf: (key: string) => Mapper | undefined,
): Mapper {
  return (value, rewrite) => {
    const original = value as Fields;
    let copy: Fields | undefined;
    for (const key of keysOf(original)) {
      const fresh = mapperOf(key)?.(original[key], rewrite);
      if (fresh === original[key]) continue;
      // The order of the keys is kept, since an object is named by its bytes.
      copy ??= Object.assign(Array.isArray(original) ? [] : {}, original);
      copy[key] = fresh;
    }
    return copy ? (rewrite.amend?.(copy, original) ?? copy) : original;
  };
}

function isOption(
  { discriminator }: z.core.$ZodUnionDef & { discriminator?: string },
  option: Shape,
  value: unknown,
): boolean {
  if (discriminator === undefined) return z.safeParse(option, value).success;
  return (
    option._zod.propValues?.[discriminator]?.has((value as Record<string, string>)[discriminator]) ?? false
  );
}
