import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Decoration, Diff, getChangeKey, Hunk, type ChangeData, type HunkData, type RenderGutter } from "react-diff-view";
import { counted } from "../format";
import type { Comment, Comments } from "./drafts";
import { Fold } from "./fold";
import { readPatch, type FilePatch } from "./patch";
import { Stretch } from "./stretch";

/** Files open by themselves while they fit into this many lines. The others are a click away. */
const linesAtOnce = 1500;
const linesAStretch = 100;

export interface Commenting {
  comments: Comments;
  onChange: (key: string, comment: Comment | undefined) => void;
}

function commentOn(path: string, change: ChangeData): Comment {
  const line = change.type === "normal" ? change.newLineNumber : change.lineNumber;
  const kind = { insert: ", an added line", delete: ", a removed line", normal: "" }[change.type];
  return { place: `${path}:${line}${kind}`, code: change.content.slice(0, 300), text: "" };
}

function CommentBox({ comment, onChange }: { comment: Comment; onChange: (comment: Comment | undefined) => void }): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!comment.text) box.current?.focus();
  }, []);
  const remove = (): void => {
    box.current?.closest("tr")?.previousElementSibling?.querySelector("button")?.focus();
    onChange(undefined);
  };
  return (
    <div class="comment">
      <textarea
        ref={box} rows={2} value={comment.text} aria-label={`Comment on ${comment.place}`} placeholder="What should change here?"
        onInput={({ currentTarget }) => onChange({ ...comment, text: currentTarget.value })}
        onKeyDown={({ key }) => { if (key === "Escape" && !comment.text) remove(); }}
      />
      <button onClick={remove} aria-label="Remove the comment">✕</button>
    </div>
  );
}

/** A file is one stop for Tab, and the arrows go from line to line. */
function moveAmongLines(event: JSX.TargetedKeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.target instanceof HTMLButtonElement)) return;
  const lines = [...event.currentTarget.querySelectorAll<HTMLElement>(".diff-gutter button")];
  lines[lines.indexOf(event.target) + step]?.focus();
  event.preventDefault();
}

interface Part {
  hunk: HunkData;
  followsGap: boolean;
  lineKeys: Set<string>;
}

function partsOf(hunks: HunkData[]): Part[] {
  return hunks.flatMap((hunk, at) => Array.from({ length: Math.ceil(hunk.changes.length / linesAStretch) }, (_, part) => {
    const changes = hunk.changes.slice(part * linesAStretch, (part + 1) * linesAStretch);
    return { hunk: { ...hunk, changes }, followsGap: at > 0 && part === 0, lineKeys: new Set(changes.map(getChangeKey)) };
  }));
}

/** A file that `isLong` is drawn as it scrolls by. Its first line and those with comments are always there, for the keyboard. */
function Lines({ file: { path, hunks }, isLong, commenting }: { file: FilePatch; isLong: boolean; commenting?: Commenting }): JSX.Element {
  const parts = useMemo(() => partsOf(hunks), [hunks]);
  const latest = useRef(commenting);
  latest.current = commenting;
  const keyOf = (lineKey: string): string => `${lineKey} ${path}`;
  // The same function each time, so that typing a comment does not draw every line again.
  const renderGutter = useMemo((): RenderGutter | undefined => {
    if (!commenting) return undefined;
    return ({ change, side, renderDefault }) => {
      if (side !== (change.type === "delete" ? "old" : "new")) return renderDefault();
      const [key, comment] = [keyOf(getChangeKey(change)), commentOn(path, change)];
      return (
        <button
          aria-label={`Comment on ${comment.place}`} tabIndex={change === hunks[0]?.changes[0] ? 0 : -1}
          onClick={() => latest.current?.onChange(key, latest.current.comments[key] ?? comment)}
        >
          {renderDefault()}
        </button>
      );
    };
  }, [hunks, commenting === undefined]);

  const widgets: Record<string, JSX.Element> = {};
  for (const [key, comment] of Object.entries(commenting?.comments ?? {})) {
    const lineKey = key.slice(0, key.indexOf(" "));
    if (comment && key === keyOf(lineKey)) widgets[lineKey] = <CommentBox comment={comment} onChange={(next) => commenting?.onChange(key, next)} />;
  }
  const commented = Object.keys(widgets);
  return (
    <div onKeyDown={moveAmongLines}>
      {parts.map(({ hunk, followsGap, lineKeys }, at) => (
        <Stretch key={at} lines={lineKeys.size + Number(followsGap)} isPinned={!isLong || at === 0 || commented.some((key) => lineKeys.has(key))}>
          <Diff viewType="unified" diffType="modify" hunks={[hunk]} widgets={widgets} renderGutter={renderGutter}>
            {() => [...(followsGap ? [<Decoration key="gap">⋯</Decoration>] : []), <Hunk key="lines" hunk={hunk} />]}
          </Diff>
        </Stretch>
      ))}
    </div>
  );
}

function Counts({ added, removed }: { added: number; removed: number }): JSX.Element {
  return <span class="counts">{added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}</span>;
}

/** Every file of a diff. With `commenting`, the number of a line opens a comment on it. */
export function ChangedFiles({ patches, commenting }: { patches: string[]; commenting?: Commenting }): JSX.Element {
  const files = useMemo(() => patches.map(readPatch), [patches]);
  if (files.length === 0) return <p class="quiet">No file changed.</p>;
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  let room = linesAtOnce;
  return (
    <div class="changes">
      <p class="quiet">
        {counted(files.length, "file")} <Counts added={total("added")} removed={total("removed")} />
        {commenting && " · Click a number to comment."}
      </p>
      {files.map((file, at) => {
        const lines = file.hunks.reduce((sum, { changes }) => sum + changes.length, 0);
        const fits = lines <= room;
        if (fits) room -= lines;
        const title = <><b>{file.path}</b> <span class="quiet">{file.facts.join(", ")}</span> <Counts {...file} /></>;
        return (
          <Fold key={at} class="file" title={title} open={fits}>
            {file.raw === undefined ? lines > 0 && <Lines file={file} isLong={!fits} commenting={commenting} /> : <pre tabIndex={0}>{file.raw}</pre>}
          </Fold>
        );
      })}
    </div>
  );
}
