import type { JSX } from "preact";
import type { Summary } from "./api";
import { hrefOf } from "./route";

const maxShown = 3;

/** A line for each task that waits for an answer, which leads to the whole question. */
export function Questions({ summary: { run, questions } }: { summary: Summary }): JSX.Element {
  return (
    <>
      {questions.slice(0, maxShown).map(({ task, question }) => (
        <p key={task} class="notice asks"><a href={hrefOf({ run, task })}>{task}</a> asks: {question}</p>
      ))}
      {questions.length > maxShown && <p class="notice">And {questions.length - maxShown} more wait for an answer.</p>}
    </>
  );
}
