// How to start Qwen Code, and its wire format, the Chat Completions API.

import fs from 'node:fs';
import path from 'node:path';

import { newsOf, textOf } from './model.mjs';

export const ENDPOINT = '/v1/chat/completions';
export const AGENT_TOOL = 'agent';
export const LAUNCHED = /^Background agent launched/;

const SETTINGS = {
  general: { enableAutoUpdate: false, chatRecording: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'openai' } },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
  tools: { useRipgrep: false }, // The same tool name, without a subprocess per dispatch.
  model: { maxToolCallsPerTurn: 1e6, skipLoopDetection: true, generationConfig: { contextWindowSize: 1e8 } },
  fastModel: 'mock-fast',
};
const UNTRUSTED = { disableAllHooks: true, mcp: { excluded: ['*'] } };

export function prepare(plan, url) {
  // System settings leave the home folder as the test made it.
  const settings = path.join(process.env.TMPDIR, 'qwen-settings.json');
  const modelProviders = { openai: [{ id: 'mock-fast', baseUrl: `${url}/v1`, envKey: 'OPENAI_API_KEY' }] };
  fs.writeFileSync(settings, JSON.stringify({ ...SETTINGS, modelProviders, ...(!plan.trust && UNTRUSTED) }));
  const env = {
    OPENAI_API_KEY: 'dummy',
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_MODEL: 'mock-parent',
    NO_BROWSER: '1',
    NODE_COMPILE_CACHE: plan.cache,
    QWEN_CODE_NO_RELAUNCH: 'true',
    QWEN_CODE_DISABLE_PRECONNECT: '1',
    QWEN_CODE_SYSTEM_SETTINGS_PATH: settings,
  };
  return { program: [process.execPath, path.join(plan.installation, 'node_modules/@qwen-code/qwen-code/cli.js')], env };
}

export const sessionArgs = (plan) => [
  ...(plan.mode_from_settings ? [] : ['--approval-mode', plan.mode ?? 'yolo']),
  ...['--allowed-tools', AGENT_TOOL],
  // With any other input format, the stricter modes unregister the tools that write. The price is
  // that a call which needs approval waits for ever, unless its agent runs in the background.
  ...['--input-format', 'stream-json', '--output-format', 'stream-json'],
];

export function readRequest({ model, messages, tools = [] }) {
  const from = (role) => messages.filter((message) => message.role === role);
  const textFrom = (role) => from(role).map(({ content }) => textOf(content)).join('\n');
  return {
    model,
    system: textFrom('system'),
    text: textFrom('user'),
    news: newsOf(messages),
    tools: tools.map((tool) => tool.function.name),
    agent_list: tools.find((tool) => tool.function.name === AGENT_TOOL)?.function.description,
    results: from('tool').map((result) => ({ id: result.tool_call_id, text: textOf(result.content) })),
  };
}

export function writeReply({ model, stream }, { text, calls }) {
  const toolCall = ({ id, tool, input }, index) => ({ index, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } });
  const message = { role: 'assistant', content: text, tool_calls: calls?.map(toolCall) };
  const choice = { index: 0, finish_reason: calls ? 'tool_calls' : 'stop', [stream ? 'delta' : 'message']: message };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const body = JSON.stringify({ id: 'mock', model, choices: [choice], usage });
  return stream ? `data: ${body}\n\ndata: [DONE]\n\n` : body;
}
