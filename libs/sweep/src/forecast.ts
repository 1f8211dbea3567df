// The chance that a proof at some load, of some length, would end in a pass.
import { type Bursts, burstSize, reachAt } from './bursts.js';
import { missShareAt } from './curve.js';
import { carriedWeight, proofsCarriedTo } from './judge.js';
import { hasConfidence, riskOf, type Rules } from './rules.js';
import { best, cleanSamplesNeeded, normalBelow, normalQuantile, sum } from './stats.js';
import { distance, type Gauge, isOverloaded, type Probe, type Survey } from './survey.js';
import { addWeights, type Trials, type Weight } from './trials.js';

export type Forecast = (windowUs: number) => number;

export const NO_WEIGHT = addWeights([]);

/** Burst sizes are borrowed from steps within about this much load. */
const NEIGHBOURHOOD = 0.1;
/** A forecast of effective samples is good to about this much, as a logarithm. */
const SAMPLES_ERROR = 0.25;
/** A step that misses this many times its share has bursts unlike those of a load that could pass. */
const GROSS = 8;

/** The square root of a Poisson count is near normal, with a deviation of one half. */
export function chanceToPass(had: Weight, coming: Weight, allowed: number, risk: number): number {
  const { samples, misses, exposure } = addWeights([had, coming]);
  const needed = cleanSamplesNeeded(allowed, risk);
  if (exposure < needed) return 0;
  const room = Math.sqrt(allowed * samples) + normalQuantile(risk) / 2 - Math.sqrt(misses);
  const deviation = Math.sqrt((coming.misses + 0.25) / (misses + 0.25)) / 2;
  return normalBelow(room / deviation) * enoughSamples(samples, exposure, needed);
}

function enoughSamples(samples: number, exposure: number, needed: number): number {
  return samples >= exposure * 0.99 ? 1 : normalBelow(Math.log(samples / needed) / SAMPLES_ERROR);
}

interface Neighbour {
  probe: Probe;
  trials: Trials;
}

function borrowBursts(neighbours: Neighbour[], level: number): Omit<Bursts, 'unseen'> {
  const meanOver = (some: Neighbour[], pick: (bursts: Bursts) => number): number => {
    const weights = some.map(
      ({ probe }) =>
        probe.measures.windowUs / (1 + (distance(probe.level, level) / NEIGHBOURHOOD) ** 2),
    );
    return sum(some.map(({ trials }, i) => weights[i]! * pick(trials.bursts))) / sum(weights);
  };
  const missing = neighbours.filter(({ trials }) => trials.misses > 0);
  const ofTail = meanOver(neighbours, (bursts) => bursts.ofTail);
  return {
    ofTail,
    ofMisses: missing.length > 0 ? meanOver(missing, (bursts) => bursts.ofMisses) : ofTail,
    reach: meanOver(neighbours, (bursts) => bursts.reach),
  };
}

function forecastGauge(gauge: Gauge, probes: Probe[], level: number, rules: Rules): Forecast {
  const { index, allowed, curve } = gauge;
  const all = probes.flatMap((probe) => {
    const trials = probe.trials[index];
    return trials?.samples && probe.measures.windowUs > 0 ? { probe, trials } : [];
  });
  const calm = all.filter(
    ({ probe, trials }) =>
      !isOverloaded(probe) && trials.misses <= GROSS * allowed * trials.samples,
  );
  const neighbours = calm.length > 0 ? calm : all;
  const nearest = best(neighbours, ({ probe }) => -distance(probe.level, level));
  if (!nearest) return () => 0;

  const { probe, trials } = nearest;
  const shares = curve?.map((shape) => missShareAt(shape, allowed, level)) ?? [0];
  if (!hasConfidence(trials.objective)) {
    const chance = shares.filter((share) => share <= allowed).length / shares.length;
    return () => chance;
  }

  const scale = level / probe.level;
  const samplesPerUs = (scale * trials.samples) / probe.measures.windowUs;
  const perRequest = trials.samples / trials.requests;
  const unseen = Math.max(1, perRequest, scale * trials.bursts.unseen);
  const borrowed = borrowBursts(neighbours, level);
  const carried = carriedWeight(proofsCarriedTo(level, probes).map((each) => each.trials[index]));
  const risk = riskOf(rules, 'proof');

  function chanceAt(share: number, samples: number): number {
    const bursts = { ...borrowed, unseen, reach: curve ? reachAt(share, allowed) : borrowed.reach };
    const misses = share * samples;
    const weigh = (size: number, count: number): Weight => ({
      samples: samples / size,
      misses: count / size,
      exposure: samples / unseen,
    });
    const usual = weigh(burstSize(bursts, misses), misses);
    // Large bursts are rare, so a step may well see none.
    const clean = weigh(burstSize({ ...bursts, ofMisses: 1 }, 0), 0);
    return Math.max(
      chanceToPass(NO_WEIGHT, usual, allowed, risk),
      carried.samples > 0 ? chanceToPass(carried, usual, allowed, risk) : 0,
      chanceToPass(NO_WEIGHT, clean, allowed, risk) * Math.exp(-misses / bursts.ofMisses),
    );
  }

  return (windowUs) =>
    sum(shares.map((share) => chanceAt(share, samplesPerUs * windowUs))) / shares.length;
}

export function forecastProof({ gauges, probes }: Survey, level: number, rules: Rules): Forecast {
  const forecasts = gauges.map((gauge) => forecastGauge(gauge, probes, level, rules));
  return (windowUs) => forecasts.reduce((chance, forecast) => chance * forecast(windowUs), 1);
}
