// How to start Codex, and its wire format, the Responses API.

import fs from 'node:fs';
import path from 'node:path';

import { textOf } from './model.mjs';
import { askOnce, eventsOf, nativeFile, writeJson } from './process.mjs';

export const ENDPOINT = /^\/v1\/responses$/;
/** An agent always runs beside its parent, which is told its path at once. */
export const LAUNCHED = /\/root\/mock_task/;
export const RUNS_APART = true;
export const agentCall = (agent, task) => ({
  tool: 'spawn_agent',
  input: { agent_type: agent, task_name: task, message: task, fork_turns: 'none' },
});

const PARENT_MODEL = 'mock-parent';
const LISTING = /^(.+): \{\n([^]*?)(?:\n- This role's [^]*?)?\n\}$/gm;

const home = (...parts) => path.join(process.env.HOME, '.codex', ...parts);

/** Which tools there are depends on the model, so the parent is a copy of the host's first choice. */
async function writeCatalogue(program) {
  const [{ models }] = await eventsOf([program, 'debug', 'models', '--bundled']);
  const listed = models.filter(({ visibility }) => visibility === 'list');
  const first = listed.reduce((best, model) => (model.priority < best.priority ? model : best));
  const file = writeJson(path.join(process.env.TMPDIR, 'models.json'), { models: [...models, { ...first, slug: PARENT_MODEL }] });
  return { file, slugs: models.map(({ slug }) => slug) };
}

function flagsFor(plan, url, catalogue) {
  const settings = {
    model: PARENT_MODEL,
    model_catalog_json: catalogue,
    model_provider: 'mock',
    'model_providers.mock.name': 'mock',
    'model_providers.mock.base_url': `${url}/v1`,
    'model_providers.mock.env_key': 'MOCK_KEY',
    check_for_update_on_startup: false,
    'analytics.enabled': false,
    'agents.max_concurrent_threads_per_session': 1000,
    'features.apps': false,
    ...(!plan.trust && { 'features.hooks': false }),
  };
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
}

/** Writes what a user's yes leaves in the settings, for the project and, if the plan says so, for each hook. */
async function grantTrust(plan, list) {
  const add = (table, key, value) => {
    const old = fs.existsSync(home('config.toml')) ? fs.readFileSync(home('config.toml'), 'utf8') : '';
    if (!old.includes(`[${table}]`)) fs.writeFileSync(home('config.toml'), `${old}\n[${table}]\n${key} = "${value}"\n`);
  };
  add(`projects.${JSON.stringify(process.cwd())}`, 'trust_level', 'trusted');
  for (const { key, currentHash } of plan.trust ? await list('hooks') : []) {
    add(`hooks.state.${JSON.stringify(key)}`, 'trusted_hash', currentHash);
  }
}

export async function converse(plan, model) {
  const [program, env] = [nativeFile(plan, '@openai/codex-*/vendor/*/bin/codex'), { MOCK_KEY: 'dummy' }];
  fs.mkdirSync(home(), { recursive: true });
  const { file, slugs } = await writeCatalogue(program);
  const command = [program, ...flagsFor(plan, model.url, file)];
  const list = async (kind) => {
    const requests = [
      () => ['initialize', { clientInfo: { name: 'test', version: '1' } }],
      () => [`${kind}/list`, { cwds: [process.cwd()] }],
    ];
    return (await askOnce([...command, 'app-server'], env, requests)).data[0][kind];
  };
  await grantTrust(plan, list);
  const commands = (await list('skills')).filter(({ enabled }) => enabled).map(({ name }) => name);
  await eventsOf([...command, 'exec', '--json', '--ephemeral', ...plan.args, '--', plan.message], env);

  const found = [...(model.toolTexts.spawn_agent ?? '').matchAll(LISTING)];
  const modelOf = (name) => model.runs[plan.jobs.findIndex(({ agent }) => agent === name)]?.model ?? PARENT_MODEL;
  const isUnknown = (id) => id !== PARENT_MODEL && !slugs.includes(id);
  const listings = Object.fromEntries(found.map(([, name, description]) => [name, { description, has_unknown_model: isUnknown(modelOf(name)) }]));
  return { agents: Object.keys(listings), listings, commands };
}

/** Tools stand in the request or among its input, alone or in namespaces. */
function toolsIn(body) {
  const groups = [body, ...body.input].flatMap((part) => part.tools ?? []);
  return groups.flatMap((group) => group.tools?.map((tool) => ({ ...tool, namespace: group.name })) ?? group);
}

export function readRequest(body, headers) {
  const { input } = body;
  const isReply = ({ type, role }) => role === 'assistant' || type?.endsWith('_call');
  const from = (role) => input.filter((item) => item.type === 'message' && item.role === role).flatMap(({ content }) => content);
  const tools = toolsIn(body);
  const sender = JSON.parse(headers['x-codex-turn-metadata']).agent_name;
  return {
    model: body.model,
    system: textOf(from('developer')),
    // An agent's task is in its path.
    text: `${textOf(from('user'))}\n${sender.split('/').at(-1)}`,
    news: input.slice(input.findLastIndex(isReply) + 1).map((item) => textOf(item.output ?? item.content)).join('\n'),
    tools: tools.map(({ name, type }) => name ?? type),
    toolTexts: Object.fromEntries(tools.map(({ name, parameters }) => [name, parameters?.properties?.agent_type?.description])),
    results: input.filter(({ type }) => type?.endsWith('_output')).map(({ call_id: id, output }) => ({ id, text: textOf(output) })),
  };
}

/** A tool that the request does not offer is called from inside `exec`. */
function callItem(tools, { id, tool, input }) {
  const offered = tools.find(({ name }) => name === tool);
  if (!offered) return callItem(tools, { id, tool: 'exec', input: `text(await tools.${tool}(${JSON.stringify(input)}))` });
  const form = offered.type === 'custom' ? { type: 'custom_tool_call', input } : { type: 'function_call', arguments: JSON.stringify(input) };
  return { call_id: id, name: tool, namespace: offered.namespace, ...form };
}

export function writeReply(body, { text, calls }) {
  const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  const items = calls?.map((call) => callItem(toolsIn(body), call)) ?? [message];
  const event = (type, data) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
  return items.map((item) => event('response.output_item.done', { item })).join('') + event('response.completed', { response: { id: 'mock' } });
}
