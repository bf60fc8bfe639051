import { useEffect, useState } from "preact/hooks";

/** A person's remark on a line of a diff. */
export interface Comment {
  /** As in `schema.sql:12`. */
  place: string;
  /** The line, without its sign: with it, `-- x` would read as the header of a diff. */
  code: string;
  text: string;
}

/** By file and line. */
export type Comments = Record<string, Comment | undefined>;

/** What a person has typed about one piece of work, and not yet sent. */
export interface Draft {
  text: string;
  comments: Comments;
}

/** A task's, by subject, so that they never pass for remarks on later work. */
export type Drafts = Record<string, Draft | undefined>;

export const emptyDraft: Draft = { text: "", comments: {} };

export function writtenComments({ comments }: Draft): Comment[] {
  return Object.values(comments).filter((comment): comment is Comment => Boolean(comment?.text.trim()));
}

/** The draft as the next attempt is told it. */
export function noteOf(draft: Draft): string {
  const remarks = writtenComments(draft).map(({ place, code, text }) => `${place}\n> ${code}\n${text.trim()}`);
  return [draft.text.trim(), ...remarks].filter(Boolean).join("\n\n");
}

/** What a browser that stores nothing, or is full, has not taken. */
const unstored = new Map<string, Drafts>();

function load(key: string): Drafts {
  try {
    return unstored.get(key) ?? (JSON.parse(localStorage.getItem(key) ?? "{}") as Drafts);
  } catch {
    return {};
  }
}

function save(key: string, drafts: Drafts): void {
  try {
    const text = JSON.stringify(drafts);
    if (text === "{}") localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    unstored.set(key, drafts);
  }
}

addEventListener("beforeunload", (event) => {
  if ([...unstored.values()].some((drafts) => Object.values(drafts).some((draft) => draft && noteOf(draft)))) event.preventDefault();
});

/** The browser keeps them until they are sent or discarded, and all its tabs see the same. */
export function useDrafts(run: string, task: string): [Drafts, (changed: Drafts) => void] {
  const key = `drafts ${run} ${task}`;
  const [drafts, setDrafts] = useState(() => load(key));
  useEffect(() => {
    const follow = (): void => setDrafts(load(key));
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [key]);
  const change = (changed: Drafts): void => {
    const next = { ...load(key), ...changed };
    save(key, next);
    setDrafts(next);
  };
  return [drafts, change];
}
