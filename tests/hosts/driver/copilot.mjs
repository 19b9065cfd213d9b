// How to start GitHub Copilot CLI.

import fs from 'node:fs';
import path from 'node:path';

import { askOnce, eventsOf, nativeFile, writeJson } from './process.mjs';

export * from './chat.mjs';

export const agentCall = (agent, task) => ({
  tool: 'task',
  input: { agent_type: agent, name: 'test', description: 'test', prompt: task, mode: 'sync' },
});

const SETTINGS = { memory: false, customAgents: { defaultLocalOnly: true } };
const FRONTMATTER = /^.*?---.*?\n---[ \t]*$/ms;
const PROGRAM_KEY = /(?<=^\s*["']?|[{,]\s*["']?)(hooks|mcp-servers)(?=["']?\s*:)/gm;
const ARGS = ['--no-auto-update', '--disable-client-telemetry', '--disable-builtin-mcps'];

function prepare(plan, url) {
  const folder = path.join(process.env.HOME, '.copilot');
  writeJson(path.join(folder, 'settings.json'), SETTINGS);
  // A project's hooks need saved trust, which the flag is not.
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

/** The agent files that have hooks or servers: each with its text, and the text in which those keys are unknown. */
function filesWithPrograms() {
  const patterns = ['.github/agents/**/*.md', '.claude/agents/**/*.md', `${process.env.HOME}/.copilot/agents/**/*.md`];
  return fs.globSync(patterns).flatMap((file) => {
    const text = fs.readFileSync(file, 'utf8');
    const inert = text.replace(FRONTMATTER, (fields) => fields.replace(PROGRAM_KEY, '$&-off'));
    return inert === text ? [] : [{ file, text, inert }];
  });
}

/** Only a session that an editor drives takes a slash for a command. */
async function typeCommand(program, plan, model) {
  await askOnce([...program, '--acp'], prepare(plan, model.url), [
    () => ['initialize', { protocolVersion: 1 }],
    () => ['session/new', { cwd: process.cwd(), mcpServers: [] }],
    ({ sessionId }) => ['session/prompt', { sessionId, prompt: [{ type: 'text', text: plan.message }] }],
  ]);
  return { agents: [], listings: {} };
}

export async function converse(plan, model) {
  const approval = plan.mode_from_settings ? [] : ['--allow-all'];
  const program = [nativeFile(plan, '@github/copilot-*/copilot'), ...ARGS, ...approval, ...plan.args];
  if (plan.prompt.startsWith('/')) return typeCommand(program, plan, model);
  const command = [...program, '--trust-folder', '--output-format', 'json', '--prompt'];
  const say = (message) => eventsOf([...command, message], prepare(plan, model.url));
  // No setting keeps an agent's servers from starting, so an untrusted session gets files without them.
  const files = plan.trust || plan.jobs.length === 0 ? [] : filesWithPrograms();
  // Those keys decide whether a file loads. A session that dispatches nothing shows that, and starts nothing.
  const loading = files.length > 0 ? await say('test') : undefined;
  for (const { file, inert } of files) fs.writeFileSync(file, inert);
  const session = await say(plan.message);
  for (const { file, text } of files) fs.writeFileSync(file, text);

  const events = loading ?? session;
  const loaded = events.findLast(({ type }) => type === 'session.custom_agents_updated')?.data.agents ?? [];
  // Of two files with one name the first runs, so it is entered last.
  const listings = Object.fromEntries(loaded.toReversed().map(({ name, description }) => [name, { description }]));
  const skills = events.findLast(({ type }) => type === 'session.skills_loaded')?.data.skills ?? [];
  return { agents: Object.keys(listings), listings, commands: skills.map(({ name }) => name) };
}
