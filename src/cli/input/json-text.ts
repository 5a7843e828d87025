import { getNodeValue, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { usageError } from "../failure";

const MAX_DEPTH = 100;
const SYNTAX = { allowTrailingComma: true };

/** JSON as people type it, with comments and trailing commas. `what` begins the error's sentence. */
export function parseJson(text: string, what: string, hint: string): unknown {
  if (text.trim() === "") throw usageError(`${what} is empty.`, hint);
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_DEPTH)
      throw usageError(`${what} nests more than ${MAX_DEPTH} levels deep.`, "Flatten it.");
  };
  const leave = (): void => void depth--;
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onError(code, _offset, _length, line, column) {
        const problem = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        throw usageError(
          `${what} is not valid JSON: ${problem} at line ${line + 1}, column ${column + 1}.`,
          hint,
        );
      },
    },
    SYNTAX,
  );
  // Unlike the library's `parse`, this route does not let a key called `__proto__` set a prototype.
  const tree = parseTree(text, [], SYNTAX);
  return tree && getNodeValue(tree);
}
