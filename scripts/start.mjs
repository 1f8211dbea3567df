// `npm start [-- ARGS]`: sets the checkout up, then runs `plimsoll ARGS` in this process.
await import('./set-up.mjs');

// npm moves to the package's root, but paths in ARGS are relative to where the user stands.
process.chdir(process.env.INIT_CWD ?? '.');
if (process.argv.length === 2) process.argv.push('demo');
await import('../dist/cli.js');
