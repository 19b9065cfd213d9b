// The Chat Completions API, which Qwen Code, OpenCode and Copilot speak.

import { newsOf, textOf } from './model.mjs';

export const ENDPOINT = /^\/v1\/chat\/completions$/;

export function readRequest({ model, messages, tools = [] }) {
  const from = (role) => messages.filter((message) => message.role === role);
  const textFrom = (role) => from(role).map(({ content }) => textOf(content)).join('\n');
  return {
    model,
    system: textFrom('system'),
    text: textFrom('user'),
    news: newsOf(messages),
    tools: tools.map((tool) => (tool.function ?? tool.custom).name),
    toolTexts: Object.fromEntries(tools.map(({ function: tool }) => [tool?.name, tool?.description])),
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
