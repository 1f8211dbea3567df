# How many requests a second can this endpoint take? Try it on the simulator:
#   plimsoll simulate --port 8000
#   plimsoll sweep examples/sweep.yaml
name: chat-capacity
target:
  url: http://localhost:8000
workload:
  prompt_tokens: { mean: 1000, stddev: 200 }
  output_tokens: 200
sweep: { over: rate, budget: 30m }
slo: [ttft p99 <= 450ms, tpot p99 <= 40ms, errors <= 1%]
deployment: { gpus: 1, cost_per_hour: 2.6 }
