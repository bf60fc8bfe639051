import type { Action, Changes, Evidence, LogPiece, Results, Runs, Update } from "./api";

/** Where the page gets its data: from the server, or from the exported file itself. */
export interface Source {
  /** The run to open first. */
  first: string | null;
  isExport: boolean;
  /** Null where the page only reads. It fails with the engine's words. */
  act: ((action: Action) => Promise<unknown>) | null;
  runs(): Promise<Runs>;
  update(run: string, after: number): Promise<Update>;
  evidence(run: string, task: string): Promise<Evidence>;
  log(run: string, task: string, dispatch: number, cursor: string): Promise<LogPiece>;
  results(run: string): Promise<Results>;
  /** Of one step, or with the dispatch 0 the task's whole work. */
  changes(run: string, task: string, dispatch: number): Promise<Changes>;
}

interface Export {
  update: Update;
  results: Results;
  evidence: Evidence[];
  changes: { task: string; dispatch: number; files: string[] }[];
}

interface Served {
  run: string | null;
  may_act: boolean;
}

function served({ run: first, may_act }: Served): Source {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const command = may_act ? "tgrun dash" : "tgrun dash --read-only";
  async function ask<T>(route: string, query: Record<string, string>, options?: RequestInit): Promise<T> {
    const response = await fetch(`api/${route}?${new URLSearchParams({ ...query, token }).toString()}`, options).catch(() => {
      throw new Error(`The dashboard has stopped. Start it again with \`${command}\`, and this page goes on.`);
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as T;
  }
  // Without a referrer, some browsers send no origin either.
  const act = (action: Action): Promise<unknown> =>
    ask("act", {}, { method: "POST", body: JSON.stringify(action), referrerPolicy: "same-origin", headers: { "Content-Type": "application/json" } });
  return {
    first,
    isExport: false,
    act: may_act ? act : null,
    runs: () => ask("runs", {}),
    update: (run, after) => ask("run", { run, after: String(after) }),
    evidence: (run, task) => ask("task", { run, task }),
    log: (run, task, dispatch, cursor) => ask("log", { run, task, dispatch: String(dispatch), cursor }),
    results: (run) => ask("results", { run }),
    changes: (run, task, dispatch) => ask("changes", { run, task, dispatch: String(dispatch) }),
  };
}

function exported({ update, results, evidence, changes }: Export): Source {
  return {
    first: update.summary.run,
    isExport: true,
    act: null,
    runs: () => Promise.resolve({ runs: [], damaged: [] }),
    update: (_, after) => Promise.resolve(after === 0 ? update : { summary: update.summary, frames: [] }),
    evidence: (_, task) => {
      const found = evidence.find(({ id }) => id === task);
      return found ? Promise.resolve(found) : Promise.reject(new Error(`There is no task ${task}.`));
    },
    log: () => Promise.resolve({ text: "", cursor: "" }),
    results: () => Promise.resolve(results),
    changes: (_, task, dispatch) => {
      const { subject = "", attempts = [] } = evidence.find(({ id }) => id === task) ?? {};
      const isOnlyWork = dispatch === 0 && attempts.length === 1;
      const files = changes.findLast((one) => one.task === task && (isOnlyWork || one.dispatch === dispatch))?.files;
      return files ? Promise.resolve({ subject, files }) : Promise.reject(new Error("The export lacks these changes."));
    },
  };
}

export function openSource(): Source {
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as Served | Export;
  return "update" in data ? exported(data) : served(data);
}
