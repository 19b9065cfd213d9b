// Runs one session of a real host against the mock model. Reads a plan as JSON on standard input
// and prints what happened as JSON. session.rs defines both shapes and supplies the environment.
//
// A host's module exports its wire format (`ENDPOINT`, `readRequest`, `writeReply`), the call that
// starts an agent (`agentCall`), and `converse`, which runs the session and says what was loaded.

import { json } from 'node:stream/consumers';

import { PARENT, startModel } from './model.mjs';

const plan = await json(process.stdin);
plan.message = `${plan.prompt} ${PARENT}`.trim();
const host = await import(`./${plan.host}.mjs`);
const model = await startModel(host, plan);
try {
  const loaded = await host.converse(plan, model);
  console.log(JSON.stringify({ ...loaded, parent: model.parent, runs: model.runs }));
} catch (error) {
  console.error(`${plan.host}: ${error.message}`);
  process.exitCode = 1;
} finally {
  model.close();
}
