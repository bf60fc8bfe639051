import type { Evidence, LogPiece, Results, Runs, Update } from "./api";

/** Where the page gets its data: from the server, or from the exported file itself. */
export interface Source {
  /** The run to open first. */
  first: string | null;
  isExport: boolean;
  runs(): Promise<Runs>;
  update(run: string, after: number): Promise<Update>;
  evidence(run: string, task: string): Promise<Evidence>;
  log(run: string, task: string, dispatch: number, cursor: string): Promise<LogPiece>;
  results(run: string): Promise<Results>;
}

interface Export {
  update: Update;
  results: Results;
  evidence: Evidence[];
}

function served(first: string | null): Source {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  async function get<T>(route: string, query: Record<string, string>): Promise<T> {
    const response = await fetch(`api/${route}?${new URLSearchParams({ ...query, token }).toString()}`).catch(() => {
      throw new Error("The dashboard has stopped. To go on watching, start it again with `tgrun dash`.");
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as T;
  }
  return {
    first,
    isExport: false,
    runs: () => get("runs", {}),
    update: (run, after) => get("run", { run, after: String(after) }),
    evidence: (run, task) => get("task", { run, task }),
    log: (run, task, dispatch, cursor) => get("log", { run, task, dispatch: String(dispatch), cursor }),
    results: (run) => get("results", { run }),
  };
}

function exported({ update, results, evidence }: Export): Source {
  return {
    first: update.summary.run,
    isExport: true,
    runs: () => Promise.resolve({ runs: [], damaged: [] }),
    update: (_, after) => Promise.resolve(after === 0 ? update : { summary: update.summary, frames: [] }),
    evidence: (_, task) => {
      const found = evidence.find(({ id }) => id === task);
      return found ? Promise.resolve(found) : Promise.reject(new Error(`There is no task ${task}.`));
    },
    log: () => Promise.resolve({ text: "", cursor: "" }),
    results: () => Promise.resolve(results),
  };
}

export function openSource(): Source {
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as { run: string | null } | Export;
  return "update" in data ? exported(data) : served(data.run);
}
