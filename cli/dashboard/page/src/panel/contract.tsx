import type { JSX } from "preact";
import type { Evidence } from "../api";
import { Fold } from "./fold";

/** The server does not date decisions, so a replay sets them apart. */
export function Contract({ evidence, isLatest }: { evidence: Evidence; isLatest: boolean }): JSX.Element {
  const { validation, protect, may_change, services, red_until, decisions, require_review, approve } = evidence;
  const decided = decisions.map((decision, at) => <li key={`decision ${at}`} class="decision">{decision}</li>);
  return (
    <ul class="contract" title={`Contract ${evidence.contract}`}>
      {validation.map((check, at) => (
        <li key={at}>
          {check.run && <code>{check.run}</code>} {check.expect}
          {check.must_fail_first && <span class="quiet"> must fail first</span>}
          {!check.lasting && <span class="quiet"> need not last</span>}
          {check.is_holdout && <span class="quiet"> hold-out</span>}
          {check.is_flaky && <span> is <b>flaky</b>: it was both red and green on the same tree</span>}
        </li>
      ))}
      {protect.map((pattern) => <li key={pattern}><code>{pattern}</code> stays unchanged</li>)}
      {services.map(({ name, run }) => <li key={`service ${name}`}>beside the service {name}: <code>{run}</code></li>)}
      {may_change.map((pattern) => <li key={`may ${pattern}`}><code>{pattern}</code> may change</li>)}
      {red_until && <li>Its own checks are red until <code>{red_until}</code> is done</li>}
      {isLatest && decided}
      {require_review && <li>A reviewer passes it</li>}
      {approve && <li>A person approves it</li>}
      {validation.length === 0 && !require_review && <li>No check and no review, so it is never verified</li>}
      {!isLatest && decided.length > 0 && (
        <li class="undated">
          <Fold title="Notes and answers of the whole run, also those written after this event"><ul>{decided}</ul></Fold>
        </li>
      )}
    </ul>
  );
}
