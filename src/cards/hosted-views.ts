import type { InputItem } from '../protocol/items.ts';
import { genericCallView } from './present.ts';
import type { ToolCallView, ToolResultView } from './types.ts';

export function callOf(item: InputItem): (() => ToolCallView) | undefined {
  if (item.type === 'mcp_call' || item.type === 'mcp_approval_request') {
    return () => genericCallView(`${item.server_label}: ${item.name}`, item.arguments);
  }
  return undefined;
}

export function resultOf(item: InputItem, _output?: InputItem): (() => ToolResultView) | undefined {
  if (item.type !== 'mcp_call' || typeof item.output !== 'string') return undefined;
  const text = item.output;
  return () => ({ card: 'generic', content: [{ type: 'text', text }] });
}
