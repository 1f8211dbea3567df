import type { RunLog, StoredRun, WorkerLog } from '@plimsoll/metrics';
import {
  InputError,
  needingStream,
  objectivesOf,
  ratioOf,
  type TargetProfile,
} from '@plimsoll/spec';
import { type Capacity, judgeRun, rulesOf, scoreStep } from '@plimsoll/sweep';
import { answerOf } from './answer.js';
import { rounded, toMs, toSeconds } from './numbers.js';
import { observeStep } from './observe.js';
import { percentilesFor, type ReportQuery, scoringFor } from './query.js';
import {
  type CapacityReport,
  type Report,
  REPORT_FORMAT,
  type TargetReport,
  type WorkerReport,
} from './report.js';
import { stepReport } from './step-report.js';
import { exitCodeOf, validityOf } from './validity.js';

function capacityReport(capacity: Capacity): CapacityReport {
  const { over, proven, estimate, failsAt, step, knee, binding, proof, notes } = capacity;
  return {
    over,
    proven,
    estimate,
    fails_at: failsAt,
    step,
    knee,
    binding,
    proof: proof && { load: proof.load, more_s: toSeconds(proof.moreUs) },
    notes,
  };
}

function targetReport(target: TargetProfile): TargetReport {
  return {
    api: target.api,
    route: target.route,
    model: target.model,
    server: target.server,
    cap_field: target.capField,
    forced_length: target.forcedLength,
    stream_usage: target.streamUsage,
    tokens_per_word: rounded(target.tokensPerWord),
  };
}

function workerReport(worker: WorkerLog): WorkerReport {
  const { name, region, version, threads } = worker;
  return {
    name,
    region,
    version,
    threads,
    clock_offset_ms: toMs(worker.clockOffsetUs),
    clock_error_ms: toMs(worker.clockErrorUs),
  };
}

function kindOf({ spec }: RunLog): Report['kind'] {
  if (!spec) return 'records';
  return spec.sweep ? 'sweep' : 'run';
}

/** Scores a stored run. A run's own report is made here too, so scoring it again gives the same. */
export async function buildReport(stored: StoredRun, query: ReportQuery = {}): Promise<Report> {
  const { log } = stored;
  const scoring = scoringFor(log, query);
  const view = { scoring, percentiles: percentilesFor(query) };
  const rules = rulesOf(log.spec, scoring);

  const scores = [];
  const observations = [];
  for (const step of log.steps) {
    const score = scoreStep(step, rules);
    const observer = observeStep(step);
    for await (const batch of stored.readBatches(step.index)) {
      score.add(batch);
      observer.add(batch);
    }
    scores.push(score.finish());
    observations.push(observer.finish());
  }

  const unjudgeable = observations.some(({ hasUnstreamed }) => hasUnstreamed)
    ? [...needingStream(scoring.slo)]
    : [];
  if (unjudgeable.length > 0) throw new InputError(unjudgeable);

  const { steps: judged, capacity } = judgeRun(scores, rules);
  const observed = observations.map((seen, i) => ({
    seen,
    step: stepReport(judged[i]!, seen, view),
  }));
  const steps = observed.map(({ step }) => step);
  const validity = validityOf(log, observed, capacity, view);
  const findings = { log, scoring, validity, steps, capacity };
  return {
    format: REPORT_FORMAT,
    answer: answerOf(findings),
    exit_code: exitCodeOf(findings),
    id: log.id,
    kind: kindOf(log),
    status: log.ending?.how ?? 'incomplete',
    simulated: log.target?.simulated ?? false,
    version: log.version,
    started_at: log.startedAt,
    slo: objectivesOf(scoring.slo).map(({ text }) => text),
    confidence: ratioOf(scoring.confidence),
    validity,
    capacity: capacity && capacityReport(capacity),
    steps,
    target: log.target && targetReport(log.target),
    workers: log.workers.map(workerReport),
    spec: log.spec,
  };
}
