// Finds the control plane's clock on this machine's, as NTP does.
import { US_PER_MS } from '@plimsoll/spec';

const PROBES = 8;
const NS_PER_US = 1000;

export interface ClockReading {
  /** `process.hrtime.bigint()` at the run's zero. */
  originNs: bigint;
  /** This machine's date less the control plane's. */
  offsetUs: number;
  /** How far either may be off. */
  errorUs: number;
}

export interface Clocks {
  remoteUs(): Promise<number>;
  monotonicNs(): bigint;
  dateUs(): number;
}

export const LOCAL_CLOCKS = {
  monotonicNs: () => process.hrtime.bigint(),
  dateUs: () => (performance.timeOrigin + performance.now()) * US_PER_MS,
};

/** The other clock was read at some time during a round trip, so the shortest trip says the most. */
export async function compareClocks(clocks: Clocks, originUs: number): Promise<ClockReading> {
  const readings: ClockReading[] = [];
  while (readings.length < PROBES) {
    const askedNs = clocks.monotonicNs();
    const remoteUs = await clocks.remoteUs();
    const halfTripNs = (clocks.monotonicNs() - askedNs) / 2n;
    const halfTripUs = Number(halfTripNs) / NS_PER_US;
    readings.push({
      originNs: askedNs + halfTripNs - BigInt(Math.round(remoteUs - originUs)) * BigInt(NS_PER_US),
      offsetUs: Math.round(clocks.dateUs() - halfTripUs - remoteUs),
      errorUs: Math.ceil(halfTripUs),
    });
  }
  return readings.reduce((best, reading) => (reading.errorUs < best.errorUs ? reading : best));
}
