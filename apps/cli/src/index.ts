#!/usr/bin/env node
import { main, reportFailure } from './main.js';

// A reader that has seen enough, such as `head`, must not cost a run its result.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

// Node's own exit code for a crash is 1, which here means a missed SLO.
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));

process.exitCode = await main(process.argv);
