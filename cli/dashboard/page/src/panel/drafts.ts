/** A person's remark on a line of a diff. */
export interface Comment {
  /** As in `schema.sql:12`. */
  place: string;
  /** The line, with its sign. */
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

/** By task and subject, so that they outlast the panel, and never pass for remarks on later work. */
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
