import { isObject, type JsonObject } from '../core/json.ts';
import type { CodeInterpreterCall, FileSearchCall, InputItem, McpCall } from '../protocol/items.ts';
import { patchCallView, patchResultView } from './patch-views.ts';
import { errorView, genericCallView, textView } from './present.ts';
import { localShellCallView, shellCallView, shellResultView } from './shell-views.ts';
import type { GenericCallView, ToolCallView, ToolResultView } from './types.ts';
import { queriesOf, webCallView, webResultView } from './web-views.ts';

const RUNNING = new Set<unknown>(['in_progress', 'searching', 'interpreting', 'generating', 'calling']);

export function hostedCallView(item: InputItem): ToolCallView {
  switch (item.type) {
    case 'web_search_call':
      return item.action ? webCallView(item.action) : { ...looseCallView(item, 'Search the web'), kind: 'search' };
    case 'file_search_call':
      if (!item.queries?.length) return { ...looseCallView(item, 'Search files'), kind: 'search' };
      return { card: 'generic', kind: 'search', title: item.queries.join(', ') };
    case 'code_interpreter_call':
    case 'program':
      return { ...looseCallView(item, 'Run code'), kind: 'execute', ...(item.code && { rawInput: item.code }) };
    case 'shell_call':
      return shellCallView(item);
    case 'local_shell_call':
      return localShellCallView(item);
    case 'apply_patch_call':
      return patchCallView(item);
    case 'mcp_call':
    case 'mcp_approval_request':
      return looseCallView(item, `${item.server_label}: ${item.name}`);
    case 'mcp_list_tools':
      return { card: 'generic', title: `${item.server_label}: list tools` };
    case 'image_generation_call':
      return { card: 'generic', title: 'Generate an image' };
    default:
      return looseCallView(item);
  }
}

/** Returns `undefined` while there is no result. */
export function hostedResultView(item: InputItem, output: InputItem | undefined): ToolResultView | undefined {
  if (output) return answeredView(item, output);
  const { status, error, call_id } = fieldsOf(item);
  if (error) return errorView(errorText(error));
  if (status === 'failed') return errorView('The call failed.');
  if (status === 'incomplete') return errorView('The call was cut off before it finished.');
  const finished = !RUNNING.has(status);
  switch (item.type) {
    case 'web_search_call':
      // Azure leaves a finished search at `searching`. Its query is only revealed at the end.
      return finished || (status === 'searching' && queriesOf(item.action).length > 0)
        ? webResultView(item)
        : undefined;
    case 'file_search_call':
      return finished ? fileSearchView(item) : undefined;
    case 'code_interpreter_call':
      return finished ? codeView(item) : undefined;
    case 'mcp_call':
      return mcpView(item);
    case 'mcp_list_tools':
      return finished ? textView((item.tools ?? []).map((tool) => tool.name).join('\n')) : undefined;
    case 'image_generation_call':
      // Azure leaves a finished image at `generating`.
      return finished || item.result ? textView(item.revised_prompt) : undefined;
    case 'mcp_approval_request':
      return undefined;
    default:
      // A call that has a call_id is `completed` once it is written. Its result is another item.
      return finished && !call_id ? textView('') : undefined;
  }
}

function answeredView(call: InputItem, output: InputItem): ToolResultView | undefined {
  const fields = fieldsOf(output);
  if (RUNNING.has(fields.status)) return undefined;
  switch (output.type) {
    case 'shell_call_output':
      return shellResultView(output);
    case 'local_shell_call_output':
      return { card: 'terminal', output: output.output };
    case 'apply_patch_call_output':
      return patchResultView(hostedCallView(call), output);
    case 'mcp_approval_response':
      return textView(output.approve ? 'Approved.' : `Denied${output.reason ? `: ${output.reason}` : '.'}`);
    default: {
      const text = [fields.output, fields.result].find((value) => typeof value === 'string');
      return fields.status === 'failed' ? errorView(text || 'The call failed.') : textView(text);
    }
  }
}

function fieldsOf(item: InputItem): JsonObject {
  return { ...item };
}

/** xAI describes its built-in calls as it would a function's, by `name` and `arguments`. */
function looseCallView(item: InputItem, title?: string): GenericCallView {
  const { name, arguments: written, action, actions } = fieldsOf(item);
  const input = written ?? action ?? actions ?? '';
  return genericCallView(
    title ?? (typeof name === 'string' && name ? name : String(item.type).replace(/_call$/, '')),
    typeof input === 'string' ? input : JSON.stringify(input),
  );
}

function errorText(error: unknown): string {
  if (typeof error === 'string') return error;
  if (isObject(error) && typeof error.message === 'string') return error.message;
  const blocks: unknown[] = isObject(error) && Array.isArray(error.content) ? error.content : [];
  const texts = blocks.flatMap((block) => (isObject(block) && typeof block.text === 'string' ? [block.text] : []));
  return texts.join('\n') || JSON.stringify(error);
}

function fileSearchView({ results }: FileSearchCall): ToolResultView {
  // Results come only when `include` asks for them, and a search card would claim that there were none.
  if (!results) return textView('');
  // Passages have no line numbers, so the card lists their files.
  const paths = [...new Set(results.flatMap((result) => result.filename || result.file_id || []))];
  return { card: 'search', shape: 'paths', paths, truncated: false, total: paths.length };
}

function codeView({ outputs }: CodeInterpreterCall): ToolResultView {
  // An image's URL can be megabytes of base64.
  return textView(outputs?.map((output) => (output.type === 'logs' ? output.logs : `[${output.type}]`)).join('\n'));
}

function mcpView({ status, output }: McpCall): ToolResultView | undefined {
  // Older servers give this item no status.
  if (output === undefined || output === null) return status === 'completed' ? textView('') : undefined;
  return RUNNING.has(status) ? undefined : textView(typeof output === 'string' ? output : JSON.stringify(output));
}
