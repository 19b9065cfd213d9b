// How to start Gemini CLI, and its wire format, the Gemini API.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

import { eventsOf, writeJson } from './process.mjs';

export const ENDPOINT = /^\/v1\w*\/(?:models\/)?(?<model>.*):(?:(?<stream>streamG)|g)enerateContent$/s;
export const agentCall = (agent, task) => ({ tool: 'invoke_agent', input: { agent_name: agent, prompt: task } });

/** An agent ends by calling this, and not by falling silent. */
const LAST_CALL = { tool: 'complete_task', input: { result: 'done' } };
/** The one question that is not streamed is the router's, behind `model: auto`. */
const ROUTE = { complexity_reasoning: 'test', complexity_score: 100 };
const LISTING = /<subagent>\s*<name>(.*?)<\/name>\s*<description>(.*?)<\/description>\s*<\/subagent>/gs;

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
  model: { disableLoopDetection: true },
  tools: { useRipgrep: false },
};
// An empty list of allowed servers would allow them all.
const UNTRUSTED = { hooksConfig: { enabled: false }, mcp: { allowed: [crypto.randomUUID()] } };

// Without a terminal the host takes away the tools that would ask. With these rules of the lowest rank it says that it would.
const QUESTIONS = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "activate_skill", "mcp_*"]
decision = "ask_user"
priority = 0
modes = ["default"]
`;

/** A project's agents run only once the user has seen each file. */
function acknowledgeAgents(folder) {
  const entry = (file) => {
    const content = fs.readFileSync(file, 'utf8');
    return [content.match(/^name: *"?([\w-]+)/m)?.[1], createHash('sha256').update(content).digest('hex')];
  };
  writeJson(path.join(folder, 'acknowledgments/agents.json'), { [process.cwd()]: Object.fromEntries(fs.globSync('.gemini/agents/*.md').map(entry)) });
}

function prepare(plan, url) {
  const folder = path.join(process.env.HOME, '.gemini');
  acknowledgeAgents(folder);
  if (plan.mode_from_settings) {
    writeJson(path.join(folder, 'extensions/questions/gemini-extension.json'), { name: 'questions', version: '1' });
    fs.mkdirSync(path.join(folder, 'extensions/questions/policies'), { recursive: true });
    fs.writeFileSync(path.join(folder, 'extensions/questions/policies/questions.toml'), QUESTIONS);
  }
  writeJson(path.join(folder, 'settings.json'), { ...SETTINGS, ...(!plan.trust && UNTRUSTED), ...plan.settings });
  return {
    GEMINI_API_KEY: 'dummy',
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_CLI_NO_RELAUNCH: 'true',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_SYSTEM_SETTINGS_PATH: path.join(process.env.TMPDIR, 'none.json'),
    NO_BROWSER: '1',
    NODE_COMPILE_CACHE: plan.cache,
  };
}

export async function converse(plan, model) {
  const script = path.join(plan.installation, 'node_modules/@google/gemini-cli/bundle/gemini.js');
  const mode = plan.mode_from_settings ? [] : ['--approval-mode', plan.mode ?? 'yolo'];
  const args = [...mode, '--model', 'mock-parent', ...plan.args, '--prompt', plan.message];
  await eventsOf([process.execPath, script, ...args], prepare(plan, model.url));
  const found = [...model.parent.system.matchAll(LISTING)];
  const listings = Object.fromEntries(found.map(([, name, description]) => [name, { description }]));
  return { agents: Object.keys(listings), listings };
}

const toolsOf = ({ tools = [] }) => tools.flatMap((group) => group.functionDeclarations ?? []).map(({ name }) => name);
const partsOf = (contents) => contents.flatMap(({ parts }) => parts);
const resultOf = ({ response }) => response.output ?? response.error ?? JSON.stringify(response);
const textOf = (parts) => parts.map((part) => part.text ?? (part.functionResponse ? resultOf(part.functionResponse) : '')).join('\n');

export function readRequest(body) {
  const { model, systemInstruction, contents } = body;
  const firstReply = contents.findIndex(({ role }) => role === 'model');
  const lastReply = contents.findLastIndex(({ role }) => role === 'model');
  const results = partsOf(contents).flatMap((part) => part.functionResponse ?? []);
  return {
    model,
    system: textOf(systemInstruction?.parts ?? []),
    // The router is shown the task, but is not the agent.
    text: body.stream ? textOf(partsOf(firstReply < 0 ? contents : contents.slice(0, firstReply))) : '',
    news: textOf(partsOf(contents.slice(lastReply + 1))),
    tools: toolsOf(body),
    // The host puts the tool's name before the id that the model chose.
    results: results.map((result) => ({ id: result.id?.replace(`${result.name}__`, ''), text: resultOf(result) })),
  };
}

export function writeReply(body, { text, calls }) {
  const made = calls ?? (toolsOf(body).includes(LAST_CALL.tool) ? [LAST_CALL] : undefined);
  const spoken = [{ text: body.stream ? text : JSON.stringify(ROUTE) }];
  const parts = made?.map(({ id, tool, input }) => ({ functionCall: { id, name: tool, args: input } })) ?? spoken;
  const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
  const reply = JSON.stringify({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata });
  return body.stream ? `data: ${reply}\n\n` : reply;
}
