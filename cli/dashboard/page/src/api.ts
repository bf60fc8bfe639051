// What the server sends. docs/dashboard.md lists the routes.

export type TaskStatus =
  | "pending" | "running" | "reviewing" | "waiting" | "landing" | "done" | "failed" | "blocked" | "skipped";
export type RunStatus = "running" | "done" | "failed" | "cancelled" | "interrupted" | "waiting";

export type AttemptStatus = "open" | "passed" | "failed" | "discarded" | "asked";
/** The page's own words for a task that the log leaves at work, though no engine is known to be. */
export type CardStatus = TaskStatus | "interrupted" | "unfinished";

export interface Overview {
  needs: {
    kind: "question" | "approval" | "call" | "failure" | "unverified";
    task: string;
    text: string;
    command: string;
    item_of?: string;
    /** How many items of that fan-out have this kind of need. */
    items_alike?: number;
  }[];
  ready: string[];
  /** The lists hold only the first hundred. */
  needs_count: number;
  ready_count: number;
  cost: string | null;
  next: { text: string; command: string } | null;
}

export interface Summary {
  run: string;
  name: string;
  inputs?: Record<string, string>;
  status: RunStatus;
  paused: boolean;
  cause: string | null;
  workdir: string;
  created: number;
  updated: number;
  /** When the server answered, or the export was made. */
  now: number;
  seq: number;
  wall_ms: number;
  spend: string;
  usage: { known_cost_usd: number | null } | null;
  cost_usd: number | null;
  budget_usd: number | null;
  overview: Overview;
  progress: Record<TaskStatus | "total", number>;
}

export interface Item {
  id: string;
  text: string;
}

export interface Task {
  id: string;
  title: string;
  phase: string;
  deps: string[];
  /** Only a fan-out has them: all that it has ever listed. They are not among the outline's tasks. */
  items?: Item[];
  /** The dependency whose report lists them. */
  source?: string | null;
}

export interface Outline {
  phases: { id: string; title: string }[];
  tasks: Task[];
}

/** A task as its card shows it: id, status, attempts, cost, and a word on its step or its proof. An item has its dollars too. */
export type Card = [id: string, status: CardStatus, attempts: AttemptStatus[], cost: string, note: string, usd?: [known: number, notional: number]];

/** An event, with the cards that it changed. */
export interface Frame {
  ts: number;
  task?: string;
  text?: string;
  edits_plan?: boolean;
  cards?: Card[];
}

export interface Update {
  summary: Summary;
  outline?: Outline;
  frames: Frame[];
}

export interface Activity {
  kind: "model" | "tool" | "result" | "note";
  text: string;
}

export interface Step {
  id: string;
  dispatch: number;
  role: string;
  check: string | null;
  owner: string | null;
  outcome: string;
  spend: string;
  is_good: boolean;
  started_seq: number;
  ended_seq: number | null;
  verdict: "PASS" | "FAIL" | null;
  evidence: string | null;
  output: string;
  prompt: string | null;
  has_changes: boolean;
  activity: Activity[];
}

export interface Attempt {
  n: number;
  failure: string | null;
  culprit: Step | null;
  is_approved: boolean;
  steps: Step[];
}

export interface Check {
  run: string | null;
  expect: string | null;
  must_fail_first: boolean;
  lasting: boolean;
  is_flaky: boolean;
  is_holdout: boolean;
}

export type TaskVerb = "answer" | "approve" | "reject" | "retry" | "cancel" | "skip" | "drop";

export interface Action {
  run: string;
  verb: TaskVerb | "pause" | "resume";
  task?: string;
  text?: string;
  subject?: string;
  /** What an answer to a fan-out is for. */
  question?: string | null;
}

export interface Changes {
  subject: string;
  /** A patch for each. */
  files: string[];
}

export interface Evidence {
  id: string;
  prompt: string | null;
  run: string | null;
  contract: string;
  validation: Check[];
  protect: string[];
  may_change: string[];
  services: { name: string; run: string }[];
  red_until: string | null;
  require_review: boolean;
  approve: boolean;
  cause: string | null;
  commit: string | null;
  question: string | null;
  decisions: string[];
  call: string | null;
  next: string[];
  actions: TaskVerb[];
  /** For a fan-out, how many items each of those would act on. */
  items_concerned?: Partial<Record<TaskVerb, number>>;
  /** Names the work or the call that a decision would be about. */
  subject: string;
  has_changes: boolean;
  attempts: Attempt[];
}

export interface LogPiece {
  text: string;
  /** Where each of the step's files has been read to. */
  cursor: string;
}

export interface Results {
  wall_ms: number;
  work_ms: number;
  agent_ms: number;
  parallelism: number | null;
  critical_path: string[];
  critical_path_ms: number;
  tasks: { id: string; work_ms: number; cost_usd: number | null; cost: string }[];
  /** On the run's own clock, which stands still while no engine holds the run. */
  spans: [task: string, role: string, from_ms: number, to_ms: number, is_good: boolean][];
}

export interface Worker {
  task: string;
  attempt: number;
  role: string;
  id: string;
  started: number;
  spend: string;
  doing: string;
  model_calls: number;
  tool_calls: number;
  activity: Activity[];
}

export interface Runs {
  runs: (Summary & { workers: Worker[] })[];
  damaged: string[];
}
