import type { ResponseEmitter } from '../../emit/emitter.ts';
import { parseArguments } from '../../protocol/calls.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../schema/json-value.ts';
import type { ToolIdentity } from '../tool-names.ts';
import { CustomInput } from './custom-input.ts';
import { newId } from './new-id.ts';

/** The open item of a call. Chat has only functions, so each kind of tool reads their arguments in its own way. */
export interface CallItem {
  addArguments(text: string): void;
  /** A call that is `incomplete` gets no closing event, so that no client runs it. */
  end(status: 'completed' | 'incomplete'): void;
}

export function openCallItem(emitter: ResponseEmitter, tool: ToolIdentity, call_id: string): CallItem {
  const { name, namespace, kind } = tool;
  if (kind === 'search') return openSearch(emitter, call_id);
  const call = { call_id, name, ...(namespace && { namespace }) };
  if (kind !== 'custom') {
    const writer = emitter.openFunctionCall({ id: newId('fc'), ...call });
    return {
      addArguments: (text) => writer.append('function_call_arguments', text),
      end: (status) => (status === 'completed' ? writer.close() : writer.abandon()),
    };
  }
  const writer = emitter.openCustomCall({ id: newId('ctc'), ...call });
  const input = new CustomInput();
  return {
    addArguments: (text) => writer.append('custom_tool_call_input', input.add(text)),
    end(status) {
      writer.append('custom_tool_call_input', input.end());
      if (status === 'completed') writer.close();
      else writer.abandon();
    },
  };
}

/** A search has no deltas, and holds its arguments as a value. Those that cannot be read stay text. */
function openSearch(emitter: ResponseEmitter, call_id: string): CallItem {
  const search = { id: newId('tsc'), call_id, execution: 'client', status: 'in_progress', arguments: {} } as const;
  const writer = emitter.open({ type: 'tool_search_call', ...search });
  let written = '';
  return {
    addArguments(text) {
      written += text;
    },
    end(status) {
      const value = parseArguments(written);
      const fields = { arguments: value === undefined || nestsDeeperThan(MAX_JSON_DEPTH / 2, value) ? written : value };
      if (status === 'completed') writer.close(fields);
      else writer.abandon(fields);
    },
  };
}
