#!/usr/bin/env node
import { main } from './main.js';

// A reader that has seen enough, such as `head`, must not cost a run its result.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

process.exitCode = await main(process.argv);
