const tail = (ttftMs: number, tpotMs: number): string[] => [
  `ttft p99 <= ${ttftMs}ms`,
  `tpot p99 <= ${tpotMs}ms`,
];

/** Names that stand for objectives. The MLPerf limits are those of LoadGen's `mlperf.conf`. */
export const SLO_PRESETS: ReadonlyMap<string, string[]> = new Map([
  ['chat', ['ttft p99 <= 500ms']],
  ['search', ['ttft p99 <= 200ms']],
  ['code-completion', ['ttft p99 <= 100ms']],
  ['voice', ['ttft p99 <= 100ms']],
  ['mlperf-llama2-70b-server', tail(2000, 200)],
  ['mlperf-llama2-70b-interactive', tail(450, 40)],
  ['mlperf-llama3.1-8b-server', tail(2000, 100)],
  ['mlperf-llama3.1-8b-interactive', tail(500, 30)],
  ['mlperf-llama3.1-405b-server', tail(6000, 175)],
  ['mlperf-llama3.1-405b-interactive', tail(4500, 80)],
  ['mlperf-mixtral-8x7b-server', tail(2000, 200)],
  ['mlperf-deepseek-r1-server', tail(2000, 80)],
  ['mlperf-deepseek-r1-interactive', tail(1500, 15)],
  ['mlperf-gpt-oss-120b-server', tail(3000, 80)],
  ['mlperf-gpt-oss-120b-interactive', tail(2000, 15)],
]);
