// How to start GitHub Copilot CLI.

import path from 'node:path';

import { eventsOf, nativeFile, writeJson } from './process.mjs';

export * from './chat.mjs';

export const agentCall = (agent, task) => ({
  tool: 'task',
  input: { agent_type: agent, name: 'test', description: 'test', prompt: task, mode: 'sync' },
});

const SETTINGS = { memory: false, customAgents: { defaultLocalOnly: true } };
const ARGS = [
  ...['--trust-folder', '--allow-all', '--output-format', 'json'],
  ...['--no-auto-update', '--disable-client-telemetry', '--disable-builtin-mcps'],
];

function prepare(plan, url) {
  const folder = path.join(process.env.HOME, '.copilot');
  writeJson(path.join(folder, 'settings.json'), SETTINGS);
  // A project's hooks need saved trust, which the flag is not. Nothing keeps an agent's servers from starting.
  writeJson(path.join(folder, 'config.json'), { trustedFolders: plan.trust ? [process.cwd()] : [] });
  // There is no COPILOT_OFFLINE here, since it takes `web_fetch` away.
  return {
    COPILOT_MODEL: 'mock-parent',
    COPILOT_PROVIDER_API_KEY: 'dummy',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '100000000',
    XDG_CACHE_HOME: plan.cache,
  };
}

export async function converse(plan, model) {
  const command = [nativeFile(plan, '@github/copilot-*/copilot'), ...ARGS, ...plan.args, '--prompt', plan.message];
  const events = await eventsOf(command, prepare(plan, model.url));
  const loaded = events.findLast(({ type }) => type === 'session.custom_agents_updated')?.data.agents ?? [];
  // Of two files with one name the first runs, so it is entered last.
  const listings = Object.fromEntries(loaded.toReversed().map(({ name, description }) => [name, { description }]));
  return { agents: Object.keys(listings), listings };
}
