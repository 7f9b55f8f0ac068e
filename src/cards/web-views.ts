import type { WebSearchCall } from '../protocol/items.ts';
import { textView } from './present.ts';
import type { ToolCallView, ToolResultView, WebSource } from './types.ts';

type Action = NonNullable<WebSearchCall['action']>;

export function queriesOf(action: Action | undefined): string[] {
  if (action?.type !== 'search') return [];
  return (action.queries?.length ? action.queries : [action.query ?? '']).filter(Boolean);
}

export function webCallView(action: Action): ToolCallView {
  if (action.type === 'open_page') return { card: 'generic', kind: 'fetch', title: action.url || 'Open a page' };
  const title =
    action.type === 'find_in_page'
      ? `Find "${action.pattern ?? ''}" in ${action.url || 'a page'}`
      : queriesOf(action).join(', ');
  return { card: 'generic', kind: 'search', title: title || 'Search the web' };
}

export function webResultView({ action, results }: WebSearchCall): ToolResultView {
  // The fetch card needs an HTTP status, which the server does not report.
  if (action?.type === 'open_page' || action?.type === 'find_in_page') return textView('');
  const sources = new Map<string, WebSource>();
  const add = (url: string | undefined, title?: string | null, snippet?: string): void => {
    if (url && !sources.has(url)) sources.set(url, { url, title: title || undefined, snippet: snippet || undefined });
  };
  for (const result of results ?? []) {
    if (result.type === 'image_result') add(result.source_website_url || result.image_url, result.caption);
    else add(result.url, result.title, result.snippet);
  }
  for (const source of action?.sources ?? []) add(source.url, source.name);
  return { card: 'web', kind: 'search', sources: [...sources.values()], truncated: false };
}
