// How to start OpenCode, which is spoken to as a server.

import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import * as chat from './chat.mjs';
import { nativeFile, start, writeJson } from './process.mjs';

export * from './chat.mjs';

/** The host puts its notice of the turn limit into the model's mouth, as the last message. It is news all the same. */
export function readRequest(body) {
  const last = body.messages.at(-1);
  return chat.readRequest(last.role === 'assistant' ? { ...body, messages: body.messages.with(-1, { ...last, role: 'user' }) } : body);
}

export const agentCall = (agent, task) => ({
  tool: 'task',
  input: { subagent_type: agent, description: 'test', prompt: task },
});

const QUESTION_POLL_MS = 40;
const PARENT = 'mock-parent';
// The parent has its own `permission`, since one in the settings would become part of every agent.
const PARENT_AGENT = { mode: 'primary', model: `mock/${PARENT}`, permission: 'allow' };
const SETTINGS = { autoupdate: false, share: 'disabled', snapshot: false, lsp: false, formatter: false, subagent_depth: 5 };
const ENV = {
  OPENCODE_API_KEY: 'dummy', // The catalogue has the paid models only for those with a key.
  OPENCODE_DB: ':memory:',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_ENABLE_EXA: '1', // Otherwise `websearch` depends on the provider.
};

/** The host tries to download a library into each of its folders that does not seem to have it. */
function forestallDownloads() {
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  for (const folder of [path.join(process.env.HOME, '.config/opencode'), ...fs.globSync('.opencode')]) {
    fs.mkdirSync(path.join(folder, 'node_modules'), { recursive: true });
    writeJson(path.join(folder, 'package-lock.json'), lock);
  }
}

/** Unlike `fetch`, this waits for as long as a session takes. */
async function request(url, body) {
  const options = body ? { method: 'POST', headers: { 'content-type': 'application/json' } } : {};
  const [response] = await once(http.request(url, options).end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url}: ${answer}`, { cause: JSON.parse(answer).data });
  return JSON.parse(answer);
}

/** Keeps a server running while `use` sends it requests. */
async function withServer(plan, settings, use) {
  const program = nativeFile(plan, `opencode-${process.platform}-${process.arch}/bin/opencode`);
  const env = { ...ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...SETTINGS, ...plan.settings, ...settings }) };
  const child = start([program, 'serve', ...(plan.trust ? [] : ['--pure']), '--hostname', '127.0.0.1', '--port', '0'], env);
  const [closed, complaints] = [once(child, 'close'), text(child.stderr)];
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const url = line.match(/http:\S+/)?.[0];
      if (url) return await use((route, body) => request(url + route, body));
    }
    throw new Error(`ended before it listened\n${await complaints}`);
  } finally {
    child.kill('SIGKILL');
    child.stdout.resume();
    await closed;
  }
}

/** One bad file breaks the whole configuration. Each is moved out of the way, so that the next shows. */
async function setAsideBreakingFiles(ask) {
  const files = [];
  for (;;) {
    // A failure is remembered for each working folder.
    const folder = files.length > 0 ? fs.mkdtempSync(path.join(process.cwd(), 'again-')) : process.cwd();
    try {
      await ask(`/config?directory=${encodeURIComponent(folder)}`);
      return files;
    } catch (error) {
      const file = error.cause?.path;
      if (!file?.startsWith(process.env.HOME)) throw error;
      fs.renameSync(file, `${file}.broken`);
      files.push(file);
    }
  }
}

/** What the host loads before any agent is pointed at the mock. */
async function survey(plan) {
  const found = await withServer(plan, {}, async (ask) => {
    const broken = await setAsideBreakingFiles(ask);
    if (broken.length > 0) return { broken };
    const agents = await ask('/agent');
    const providers = agents.some(modelOf) ? (await ask('/provider')).all : [];
    const catalogue = providers.flatMap(({ id, models }) => Object.keys(models).map((model) => `${id}/${model}`));
    return { broken, agents, catalogue, commands: (await ask('/command')).map(({ name }) => name) };
  });
  // A process that reads invalid YAML twice gets two results, so only a first reading counts.
  return found.agents ? found : { ...(await survey(plan)), broken: found.broken };
}

const modelOf = ({ model }) => (model?.providerID && model.modelID ? `${model.providerID}/${model.modelID}` : undefined);

/** Settings under which the mock serves each well-formed model id, and is told that id. */
function routesTo(plan, url, agents) {
  const routed = agents.filter(modelOf);
  const models = Object.fromEntries([PARENT, ...routed.map(modelOf)].map((id) => [id, {}]));
  const agent = Object.fromEntries(routed.map((it) => [it.name, { model: `mock/${modelOf(it)}` }]));
  const mock = { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1`, apiKey: 'dummy' }, models };
  const parent = { ...PARENT_AGENT, ...(plan.mode_from_settings && { permission: undefined }) };
  return { agent: { ...agent, [PARENT]: parent }, provider: { mock }, enabled_providers: ['mock'] };
}

/** Plays a user who says yes to each question, until the `session` has ended. Returns the ids of those calls. */
async function sayYes(ask, session) {
  const [ended, questions] = [session.then(() => true, () => true), []];
  while (!(await Promise.race([ended, sleep(QUESTION_POLL_MS, false)]))) {
    for (const { id, tool } of await ask('/permission')) {
      questions.push(tool?.callID ?? id);
      await ask(`/permission/${id}/reply`, { reply: 'once' });
    }
  }
  return questions;
}

async function runSession(plan, settings) {
  return withServer(plan, settings, async (ask) => {
    const { id } = await ask('/session', { title: 'test' });
    const [, command, words] = plan.message.match(/^\/(\S+) (.*)/s) ?? [];
    const session = command
      ? ask(`/session/${id}/command`, { agent: PARENT, command, arguments: words })
      : ask(`/session/${id}/message`, { agent: PARENT, parts: [{ type: 'text', text: plan.message }] });
    const questions = await sayYes(ask, session);
    const { info } = await session;
    if (info.error) throw new Error(`the session failed: ${JSON.stringify(info.error)}`);
    return questions;
  });
}

/** A tool stays on offer unless its last rule denies `*`, even if the rules refuse every call. */
function canBeCalled(tool, rules) {
  const key = ['write', 'apply_patch'].includes(tool) ? 'edit' : tool;
  const wildcards = { '*': '.*', '?': '.' };
  const covers = ({ permission }) => new RegExp(`^${permission.replace(/\W/g, (c) => wildcards[c] ?? `\\${c}`)}$`).test(key);
  for (const { pattern, action } of rules.filter(covers).toReversed()) {
    if (action !== 'deny') return true;
    if (/^\*+$/.test(pattern)) break;
  }
  return false;
}

export async function converse(plan, model) {
  forestallDownloads();
  const { agents, catalogue, broken, commands } = await survey(plan);
  const hasWork = plan.jobs.length + plan.own_calls.length + plan.prompt.length > 0;
  const questions = hasWork ? await runSession(plan, routesTo(plan, model.url, agents)) : [];
  for (const [index, run] of model.runs.entries()) {
    const rules = agents.find(({ name }) => name === plan.jobs[index].agent)?.permission ?? [];
    run.tools = run.tools.filter((tool) => canBeCalled(tool, rules));
  }
  const listingOf = (agent) => ({
    description: agent.description ?? '',
    is_primary: agent.mode === 'primary',
    has_unknown_model: Boolean(modelOf(agent)) && !catalogue.includes(modelOf(agent)),
  });
  const listings = Object.fromEntries(agents.map((agent) => [agent.name, listingOf(agent)]));
  return { agents: Object.keys(listings), listings, broken, commands, questions };
}
