// What a sweep's steps say, taken together. The search and the answer both start from this.
import { meanOf } from '@plimsoll/metrics';
import { levelOf } from '@plimsoll/spec';
import { type Curve, fitCurve, lowestOf, type Point } from './curve.js';
import { best, quantile } from './stats.js';
import { type Trials, weightOf } from './trials.js';
import type { JudgedStep } from './types.js';

/** A valid step that measured something. */
export type Probe = JudgedStep & { level: number };

/** One objective, in the pool or in one region, across the steps. */
export interface Gauge {
  /** Its place in each step's `trials`. */
  index: number;
  text: string;
  allowed: number;
  /** Null while it has never missed. */
  curve: Curve | null;
}

export interface Survey {
  probes: Probe[];
  proven: number | null;
  failsAt: number | null;
  gauges: Gauge[];
  /** The curves that may set the capacity. Empty while no load has missed. */
  curves: Curve[];
}

/** A limit that nothing may pass is, for a step of usual length, about this share. */
const MIN_ALLOWED = 1 / 2000;
/** An overloaded step counts as this many samples, half of them misses, if its own say less. */
const OVERLOAD_SAMPLES = 6;
const BACKLOG_ALLOWED = 0.1;

export function probesOf(steps: JudgedStep[]): Probe[] {
  return steps.flatMap((step) => {
    const { load, window } = step.log;
    return load && window && step.problems.length === 0 ? { ...step, level: levelOf(load) } : [];
  });
}

export function isOverloaded({ log, backlogGrew }: JudgedStep): boolean {
  return log.ending === 'overloaded' || backlogGrew;
}

export function hasMissed(step: JudgedStep): boolean {
  return isOverloaded(step) || step.trials.some(({ met }) => met === false);
}

export function highest(probes: Probe[]): number | null {
  return best(probes, ({ level }) => level)?.level ?? null;
}

export function lowest(probes: Probe[]): number | null {
  return best(probes, ({ level }) => -level)?.level ?? null;
}

export function distance(level: number, other: number): number {
  return Math.abs(Math.log(level / other));
}

export function answerUsOf({ measures }: Pick<JudgedStep, 'measures'>): number | null {
  return meanOf(measures.tallies.metrics.e2e);
}

function pointOf(probe: Probe, trials: Trials): Point {
  const { samples, misses } = weightOf({ ...trials, undecided: 0 });
  if (probe.log.ending !== 'overloaded' || trials.met !== false) {
    return { level: probe.level, samples, misses };
  }
  const count = Math.max(samples, OVERLOAD_SAMPLES);
  return { level: probe.level, samples: count, misses: count * Math.max(0.5, misses / samples) };
}

function gaugesOf(probes: Probe[], failsAt: number | null): Gauge[] {
  const fullest = best(probes, ({ trials }) => trials.length)?.trials ?? [];
  return fullest.map(({ objective, allowed: exact }, index) => {
    const allowed = Math.min(1 - MIN_ALLOWED, Math.max(exact, MIN_ALLOWED));
    const sampled = probes.filter(({ trials }) => trials[index]?.samples);
    const points = sampled.map((probe) => pointOf(probe, probe.trials[index]!));
    const curve = points.some(({ misses }) => misses > 0) && fitCurve(points, allowed, failsAt);
    return { index, text: objective.text, allowed, curve: curve || null };
  });
}

/** An SLO on TPOT alone is still met while a queue grows without end. That is a limit too. */
function backlogCurves(probes: Probe[], failsAt: number | null): Curve[] {
  const onlyQueued = (probe: Probe): boolean =>
    isOverloaded(probe) && probe.trials.every(({ met }) => met !== false);
  if (!probes.some(onlyQueued)) return [];
  const points = probes.map((probe) => {
    const answers = probe.measures.windowUs / (answerUsOf(probe) ?? Infinity);
    return isOverloaded(probe)
      ? { level: probe.level, samples: OVERLOAD_SAMPLES, misses: OVERLOAD_SAMPLES }
      : { level: probe.level, samples: answers, misses: 0 };
  });
  return [fitCurve(points, BACKLOG_ALLOWED, failsAt)];
}

export function surveyOf(steps: JudgedStep[]): Survey {
  const probes = probesOf(steps);
  const failsAt = lowest(probes.filter(({ verdict }) => verdict === 'fail'));
  const proven = highest(
    probes.filter(({ verdict, level }) => verdict === 'pass' && level < (failsAt ?? Infinity)),
  );
  const gauges = gaugesOf(probes, failsAt);
  const curves = [...gauges.flatMap(({ curve }) => (curve ? [curve] : []))];
  curves.push(...backlogCurves(probes, failsAt));
  return { probes, proven, failsAt, gauges, curves };
}

/** The load that the capacity lies below with this probability. Infinity while nothing has missed. */
export function capacityAt({ curves }: Survey, probability: number): number {
  const capacities = lowestOf(curves, (shape) => shape.capacity);
  return quantile(capacities, probability);
}
