import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { switchesLineEndings, type TextDiff } from "../../model/diff-results";
import { plural } from "../../model/wording";
import { revealHidden } from "../hidden-characters";
import { HunkGutter, type HunkActions } from "./hunk-gutter";
import { endingOf, lineParts, withoutEnding, type Piece, type Token } from "./line-parts";
import type { DiffSide, Row } from "./rows";

export interface Source {
  diff: TextDiff;
  colours: Record<DiffSide, Token[][] | undefined>;
}

type Lines = Exclude<Row, { kind: "fold" | "bar" }>;

const CHANGE_WORDS = { before: "removed", after: "added" };
const TAB_SIZE = 4;
const MAX_HANG = 16;
const SIGNS = { before: "−", after: "+" };

interface Props {
  row: Lines;
  position: number;
  source: Source;
  sideBySide: boolean;
  hunks: HunkActions | undefined;
}

export function LineRow({ row, position, source, sideBySide, hunks }: Props): JSX.Element {
  const only = row.kind === "changed" ? row.only : undefined;
  const sides: DiffSide[] = sideBySide ? ["before", "after"] : [only ?? "after"];
  const numbered = (["before", "after"] as const).filter((side) => source.diff[side]);
  return (
    <div class={`line-row ${row.kind}`} role="row" aria-rowindex={position}>
      {hunks && (
        <HunkGutter
          {...hunks}
          edits={source.diff.edits}
          opens={row.kind === "changed" ? row.opens : undefined}
        />
      )}
      {sides.map((side) => {
        const index = row[side];
        if (index === null) return <div key={side} class="line filler" role="cell" />;
        const isChanged = row.kind === "changed";
        return (
          <div
            key={side}
            class={isChanged ? `line ${CHANGE_WORDS[side]}` : "line"}
            role="cell"
            data-side={side}
          >
            {(sideBySide ? [side] : numbered).map((column) => (
              <span key={column} class="number" aria-hidden={column !== side}>
                {(!isChanged || column === side) && (row[column] ?? 0) + 1}
              </span>
            ))}
            {isChanged ? (
              <span class="sign" role="img" aria-label={CHANGE_WORDS[side]}>
                {SIGNS[side]}
              </span>
            ) : (
              <span class="sign" />
            )}
            <Code row={row} side={side} index={index} source={source} />
          </div>
        );
      })}
    </div>
  );
}

function Code({
  row,
  side,
  index,
  source,
}: {
  row: Lines;
  side: DiffSide;
  index: number;
  source: Source;
}): JSX.Element {
  const { diff, colours } = source;
  const line = diff[side]?.lines[index] ?? "";
  const otherSide = side === "before" ? "after" : "before";
  const partner = row.kind === "changed" ? diff[otherSide]?.lines[row[otherSide] ?? -1] : undefined;
  const { pieces, cutBefore, cutAfter } = useMemo(() => {
    const tokens = colours[side]?.[index] ?? [{ text: withoutEnding(line), scope: "" }];
    return lineParts(tokens, side, partner && withoutEnding(partner));
  }, [colours, side, index, line, partner]);
  const remark = row.kind === "changed" && diff[side]?.kind === "file" && endingRemark(diff, line, partner);

  return (
    <span class="code" style={{ "--hang": `${hangOf(line)}ch` }}>
      {cutBefore > 0 && <span class="remark">{plural(cutBefore, "earlier character")}</span>}
      {pieces.map(drawPiece)}
      {cutAfter > 0 && <span class="remark">{plural(cutAfter, "more character")}</span>}
      {remark && <span class="remark">{remark}</span>}
    </span>
  );
}

/** How far a wrapped line's later rows are set in, so that they stay inside the line's own indentation. */
function hangOf(line: string): number {
  const indent = /^[ \t]*/.exec(line.slice(0, MAX_HANG))?.[0] ?? "";
  const columns = indent.replaceAll("\t", " ".repeat(TAB_SIZE)).length;
  // A whole number of tab stops, or the hang would move them.
  return Math.min(MAX_HANG, (Math.floor(columns / TAB_SIZE) + 1) * TAB_SIZE);
}

function drawPiece({ text, scope, isMarked }: Piece): JSX.Element | string {
  const shown = revealHidden(text);
  if (isMarked) return <mark class={scope}>{shown}</mark>;
  return scope ? <span class={scope}>{shown}</span> : shown;
}

function endingRemark(diff: TextDiff, line: string, partner: string | undefined): string | undefined {
  const ending = endingOf(line);
  if (!ending) return "No newline at end of file";
  const otherEnding = partner && endingOf(partner);
  return otherEnding && otherEnding !== ending && !switchesLineEndings(diff) ? ending : undefined;
}
