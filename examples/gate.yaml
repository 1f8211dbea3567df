# Fails a pipeline unless the endpoint is proven to carry its expected load:
#   plimsoll run examples/gate.yaml --label commit=abc123
name: release-gate
target:
  url: http://localhost:8000
workload: { prompt_tokens: 500, output_tokens: 100 }
load: { rate: 5, duration: 5m }
slo: [chat, tpot p99 <= 40ms]
require_proof: true
abort_if: [errors > 20%]
max_time: 10m
