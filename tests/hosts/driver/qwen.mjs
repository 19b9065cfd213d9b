// How to start Qwen Code.

import fs from 'node:fs';
import path from 'node:path';

import { INITIALIZE, STREAM_ARGS, agentInput, runStream } from './stream.mjs';

export * from './chat.mjs';
export const LAUNCHED = /^Background agent launched/;
export const agentCall = (...job) => ({ tool: AGENT_TOOL, input: agentInput(...job) });

const AGENT_TOOL = 'agent';
const AFTER_LIST = '\n\nWhen using the Agent tool';
const SETTINGS = {
  general: { enableAutoUpdate: false, chatRecording: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'openai' } },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
  tools: {
    useRipgrep: false, // The same tool name, without a subprocess per dispatch.
    // On a busy machine a command in a terminal can get a hang-up as it ends, and then counts as failed.
    shell: { enableInteractiveShell: false },
  },
  model: { maxToolCallsPerTurn: 1e6, skipLoopDetection: true, generationConfig: { contextWindowSize: 1e8 } },
  fastModel: 'mock-fast',
};
const UNTRUSTED = { disableAllHooks: true, mcp: { excluded: ['*'] } };

function prepare(plan, url) {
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
  const script = path.join(plan.installation, 'node_modules/@qwen-code/qwen-code/cli.js');
  return { program: [process.execPath, '--import', import.meta.resolve('./qwen-memo.mjs'), script], env };
}

const sessionArgs = (plan) => [
  ...(plan.mode_from_settings ? [] : ['--approval-mode', plan.mode ?? 'yolo']),
  ...['--allowed-tools', AGENT_TOOL],
  // With any other input format, the stricter modes unregister the tools that write. The price is
  // that a call which needs approval waits for ever, unless its agent runs in the background.
  ...STREAM_ARGS,
];

/** The agent tool's text lists the agents in order. A description may span lines, so the names divide it. */
function listingsOf(agents, catalogue = '') {
  const listings = {};
  let end = catalogue.length;
  for (const name of agents.toReversed()) {
    const label = `\n- **${name}**: `;
    const start = catalogue.lastIndexOf(label, end - 1);
    if (start < 0) continue;
    const entry = catalogue.slice(start + label.length, end);
    listings[name] = { description: end === catalogue.length ? entry.split(AFTER_LIST)[0] : entry };
    end = start;
  }
  return listings;
}

export async function converse(plan, model) {
  const requests = plan.says_yes ? [INITIALIZE] : [];
  const { agents, commands, mode, questions } = await runStream(plan, prepare(plan, model.url), sessionArgs(plan), requests);
  return { agents, commands, mode, questions, listings: listingsOf(agents, model.toolTexts[AGENT_TOOL]) };
}
