import { expect, test } from 'vitest';
import { loadResponse } from '../../protocols/test/fixtures.js';
import { queueDepthIn } from './scrape.js';

test.each([
  ['vllm:num_requests_waiting{engine="0"} 3.0\nvllm:num_requests_waiting{engine="1"} 4.0', 7],
  ['vllm:num_requests_waiting_by_reason{reason="a"} 9\nvllm:num_requests_waiting 2', 2],
  ['sglang:num_queue_reqs{model_name="a} b"} 1.2e1 1798199121000\r\n', 12],
  ['# HELP tgi_queue_size 5 of them\ntgi_queue_size 0', 0],
  ['trtllm_num_requests_waiting{} NaN', null],
  ['DCGM_FI_DEV_GPU_UTIL{gpu="0"} 97', null],
  [loadResponse('llama-metrics').body.toString(), 0],
])('page %# shows its queue', (page, depth) => {
  expect(queueDepthIn(page)).toBe(depth);
});
