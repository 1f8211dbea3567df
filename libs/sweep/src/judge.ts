// From steps scored alone to verdicts.
import { isFloor, levelOf } from '@plimsoll/spec';
import type { Rules } from './rules.js';
import { addWeights, type Trials, verdictOf, type Weight, weightOf } from './trials.js';
import type { Findings, JudgedStep, Judgement, ObjectiveResult, StepScore } from './types.js';

type Earlier = Pick<JudgedStep, 'log' | 'problems'>;

/**
 * The proofs just before a step, as far back as they ran at its load or higher. Less load cannot
 * miss more, so their time counts toward it. None is left out for having gone badly.
 */
export function proofsCarriedTo<T extends Earlier>(level: number, earlier: readonly T[]): T[] {
  const valid = earlier.filter(({ problems }) => problems.length === 0);
  const gap = valid.findLastIndex(
    ({ log }) => log.purpose !== 'proof' || !log.load || levelOf(log.load) < level,
  );
  return valid.slice(gap + 1);
}

export function carriedWeight(trials: (Trials | undefined)[]): Weight {
  return addWeights(trials.flatMap((each) => (each ? weightOf(each) : [])));
}

export function combineVerdicts(verdicts: Judgement['verdict'][]): ObjectiveResult['verdict'] {
  if (verdicts.includes('fail')) return 'fail';
  return verdicts.every((verdict) => verdict === 'pass') ? 'pass' : 'inconclusive';
}

/** A pass that needed earlier steps bounds the value by the limit, which this step alone did not. */
function passed(result: ObjectiveResult): ObjectiveResult {
  const { objective } = result;
  const end = 'metric' in objective && !isFloor(objective.metric) ? 'high' : 'low';
  const interval = { ...result.interval!, [end]: objective.limit };
  return { ...result, verdict: 'pass', moreUs: null, interval };
}

function judge(
  score: StepScore,
  findings: Findings,
  carried: (Findings | undefined)[],
  rules: Rules,
): Judgement {
  const { log, problems, backlogGrew } = score;
  const objectives = findings.objectives.map((result, index) => {
    if (result.verdict !== 'inconclusive' || carried.length === 0) return result;
    const weight = carriedWeight(carried.map((each) => each?.trials[index]));
    const verdict = verdictOf(findings.trials[index]!, log.purpose, rules, weight);
    return verdict === 'pass' ? passed(result) : result;
  });
  if (problems.length > 0) return { verdict: 'invalid', objectives };
  if (objectives.length === 0) return { verdict: null, objectives };
  if (log.ending === 'overloaded') return { verdict: 'fail', objectives };
  const verdict = combineVerdicts(objectives.map((each) => each.verdict));
  // A load that the endpoint is falling behind cannot be kept up, whatever it has met so far.
  return { verdict: verdict === 'pass' && backlogGrew ? 'inconclusive' : verdict, objectives };
}

export function judgeStep(score: StepScore, earlier: StepScore[], rules: Rules): JudgedStep {
  const { pool, regions: findingsByRegion, ...rest } = score;
  const { purpose, load } = score.log;
  const carried = purpose === 'proof' && load ? proofsCarriedTo(levelOf(load), earlier) : [];
  const pools = carried.map((each) => each.pool);
  const judgement = judge(score, pool, pools, rules);
  const regions = new Map(
    [...findingsByRegion].map(([name, findings]) => {
      const before = carried.map((each) => each.regions.get(name));
      return [name, judge(score, findings, before, rules)];
    }),
  );

  const step = { ...rest, ...judgement, regions, trials: pool.trials };
  if (!rules.requireAllRegions || step.verdict === null || step.verdict === 'invalid') return step;
  return {
    ...step,
    verdict: combineVerdicts([step, ...regions.values()].map((each) => each.verdict)),
    trials: [pool, ...findingsByRegion.values()].flatMap((each) => each.trials),
  };
}

export function judgeSteps(scores: StepScore[], rules: Rules): JudgedStep[] {
  return scores.map((score, index) => judgeStep(score, scores.slice(0, index), rules));
}
