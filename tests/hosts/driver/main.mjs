// Runs one process of a real host against the mock model. Reads a plan as JSON on standard input
// and prints what happened as JSON. session.rs defines both shapes and supplies the environment.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json, text } from 'node:stream/consumers';

import { PARENT, startModel } from './model.mjs';

const TIME_LIMIT_MS = 240_000;

const plan = await json(process.stdin);
const host = await import(`./${plan.host}.mjs`);
const model = await startModel(host, plan);
const { program, env } = host.prepare(plan, model.url);
const [file, ...args] = [...program, ...(plan.command ? [] : host.sessionArgs(plan)), ...plan.args];

const message = { type: 'user', message: { role: 'user', content: `${plan.prompt} ${PARENT}`.trim() } };
// A command such as `extensions link` only asks for confirmation.
const input = plan.command ? 'y' : JSON.stringify(message);

const child = spawn(file, args, { env: { ...process.env, ...env }, timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL' });
child.stdin.on('error', () => {}); // An early exit is reported below, in the host's own words.
child.stdin.end(`${input}\n`);
const [[code, signal], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
model.close();

if (code === 0) {
  const events = stdout.split('\n').filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  const start = events.find((event) => event.agents) ?? {};
  const { agents = [], slash_commands: commands = [] } = start;
  const mode = start.permissionMode ?? start.permission_mode ?? '';
  console.log(JSON.stringify({ agents, commands, mode, parent: model.parent, runs: model.runs }));
} else {
  console.error(`${plan.host} ended with ${signal ?? code}\n${stderr}${stdout.slice(-2000)}`);
  process.exitCode = 1;
}
