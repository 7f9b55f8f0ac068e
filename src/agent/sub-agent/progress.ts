import { ThinkTags } from '../../answer/think-tags.ts';
import { isTextDelta } from '../../stream/growing-text.ts';
import { isToolEvent, type ToolEvent, type TurnEvent } from '../events.ts';
import type { SubAgentProgress } from '../sub-agent-progress.ts';

/** Turns the events of a sub-agent's turn, in order, into progress. A page may be shown that, so it has no reasoning. */
export function progressReader(): (event: TurnEvent) => SubAgentProgress | undefined {
  let tags = new ThinkTags();
  const said = (text: string): SubAgentProgress | undefined => (text ? { type: 'text', text } : undefined);
  return (event) => {
    if (isToolEvent(event)) return progressOfTool(event);
    if (isTextDelta(event)) return said(tags.add(event.delta).answer);
    if (event.type !== 'response.output_text.done' && event.type !== 'response.created') return undefined;
    const rest = tags.flush().answer;
    tags = new ThinkTags();
    return said(rest);
  };
}

function progressOfTool(event: ToolEvent): SubAgentProgress | undefined {
  const { key, name } = event;
  switch (event.type) {
    case 'tool.call':
      return { type: 'tool.call', key, name, view: event.card.call };
    case 'tool.progress':
      return { type: 'tool.progress', key, name, data: event.data };
    case 'tool.result':
      return { type: 'tool.result', key, name, isError: event.isError };
    default:
      return undefined;
  }
}
