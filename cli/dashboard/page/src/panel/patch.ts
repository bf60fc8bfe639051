import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import type { ChangeData, HunkData } from "react-diff-view";

export interface FilePatch {
  path: string;
  /** What happened to it besides its lines, as in "new" or "renamed from a.txt". */
  facts: string[];
  hunks: HunkData[];
  added: number;
  removed: number;
  /** The patch itself, if it cannot be read as one. */
  raw?: string;
}

/** Control characters, and those that reorder or hide text, could make a line look like another. */
export function revealed(text: string): string {
  const nameOf = (hidden: string): string => `‹U+${(hidden.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}›`;
  return text.replace(/\r$/, "␍").replace(/(?!\t)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, nameOf);
}

function hunkOf({ lines, ...range }: StructuredPatchHunk): HunkData {
  let [before, after] = [range.oldStart, range.newStart];
  const changes: ChangeData[] = [];
  for (const line of lines) {
    const [content, last] = [revealed(line.slice(1)), changes.at(-1)];
    if (line.startsWith("+")) changes.push({ type: "insert", isInsert: true, content, lineNumber: after++ });
    else if (line.startsWith("-")) changes.push({ type: "delete", isDelete: true, content, lineNumber: before++ });
    else if (!line.startsWith("\\")) changes.push({ type: "normal", isNormal: true, content, oldLineNumber: before++, newLineNumber: after++ });
    else if (last) last.content += " ‹no line end›";
  }
  return { ...range, content: "", changes };
}

const pathOf = (name = ""): string => revealed(name.replace(/^[ab]\//, ""));

function factsOf({ isCreate, isDelete, isRename, isBinary, oldFileName, oldMode, newMode }: StructuredPatch): string[] {
  const kinds: Record<string, string | undefined> = { 100755: "executable", 120000: "link", 160000: "submodule" };
  return [
    isCreate && "new", isDelete && "deleted", isRename && `renamed from ${pathOf(oldFileName)}`, isBinary && "binary",
    oldMode && newMode ? `mode ${oldMode} → ${newMode}` : kinds[newMode ?? ""],
  ].filter((fact) => typeof fact === "string");
}

export function readPatch(text: string): FilePatch {
  try {
    const [patch, ...more] = parsePatch(text);
    if (!patch || more.length > 0) throw new Error("not the patch of one file");
    const hunks = patch.hunks.map(hunkOf);
    const count = (type: ChangeData["type"]): number => hunks.flatMap(({ changes }) => changes).filter((one) => one.type === type).length;
    const path = pathOf(patch.isDelete ? patch.oldFileName : patch.newFileName);
    return { path, facts: factsOf(patch), hunks, added: count("insert"), removed: count("delete") };
  } catch {
    // Older runs kept only the two ends of a long diff.
    return { path: /^.* "?b\/(.*)/.exec(text)?.[1] ?? "", facts: ["shown as it was stored"], hunks: [], added: 0, removed: 0, raw: text };
  }
}
