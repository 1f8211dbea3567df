/** Whole microseconds since the run's start. */
export type Clock = () => number;

const NS_PER_S = 1_000_000_000n;

/** The monotonic clock, which all threads share. It avoids BigInt, since every read is stamped. */
export function clockSince(originNs: bigint): Clock {
  const originSeconds = Number(originNs / NS_PER_S);
  const originRestNs = Number(originNs % NS_PER_S);
  return () => {
    const time = process.hrtime();
    return (time[0] - originSeconds) * 1e6 + Math.round((time[1] - originRestNs) / 1000);
  };
}
