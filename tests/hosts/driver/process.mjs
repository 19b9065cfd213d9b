// Starting a host's program, and reading what it prints.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const TIME_LIMIT_MS = 600_000;

export function start([file, ...args], env) {
  return spawn(file, args, { env: { ...process.env, ...env }, timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL' });
}

/** Runs a program to its end, and returns the lines of JSON that it printed. */
export async function eventsOf(command, env, lines = []) {
  const child = start(command, env);
  child.stdin.on('error', () => {}); // An early exit is reported below, in the host's own words.
  child.stdin.end(lines.map((line) => `${line}\n`).join(''));
  const [[code, signal], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  if (code !== 0) throw new Error(`ended with ${signal ?? code}\n${stderr}${stdout.slice(-2000)}`);
  return stdout.split('\n').filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
}

/** Like `eventsOf`, but sends what `answer` returns for an event, and ends the input at the session's result. */
export async function dialogueOf(command, env, lines, answer) {
  const child = start(command, env);
  const [closed, errors, events] = [once(child, 'close'), text(child.stderr), []];
  child.stdin.on('error', () => {});
  lines.forEach((line) => child.stdin.write(`${line}\n`));
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.startsWith('{')) continue;
    const event = JSON.parse(line);
    events.push(event);
    answer(event, events).then((reply) => reply && child.stdin.write(`${JSON.stringify(reply)}\n`));
    if (event.type === 'result') child.stdin.end();
  }
  const [code, signal] = await closed;
  if (code !== 0) throw new Error(`ended with ${signal ?? code}\n${await errors}`);
  return events;
}

/** Sends a program the `requests` of JSON-RPC in turn, and returns the last result. Each is made from the result before. */
export async function askOnce(command, env, requests) {
  const child = start(command, env);
  const [closed, errors] = [once(child, 'close'), text(child.stderr)];
  const send = (id, [method, params]) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  try {
    send(0, requests[0]());
    for await (const line of createInterface({ input: child.stdout })) {
      const { id, method, result, error } = JSON.parse(line);
      if (error) throw new Error(error.message);
      if (method) continue;
      if (id === requests.length - 1) return result;
      send(id + 1, requests[id + 1](result));
    }
    throw new Error(`ended before it answered\n${await errors}`);
  } finally {
    child.kill('SIGKILL');
    child.stdout.resume();
    await closed;
  }
}

export function writeJson(file, value) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value));
  return file;
}

/** A file of the package that npm chose for this platform, out of those whose names begin alike. */
export function nativeFile(plan, pattern) {
  const modules = path.join(plan.installation, 'node_modules');
  return path.join(modules, fs.globSync(pattern, { cwd: modules }).sort()[0]);
}
