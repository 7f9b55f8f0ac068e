import { hostedCard } from '../../cards/hosted.ts';
import type { ToolCard } from '../../cards/types.ts';
import { excerpt, ResponsesError, usageError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { isNamedCall, nameOf } from '../../protocol/calls.ts';
import type { McpApprovalRequest } from '../../protocol/items.ts';
import { dottedName, namespaceOf } from '../../protocol/namespaces.ts';
import type { CallResult } from '../history/steps.ts';
import { isBuiltInType } from './built-in/define.ts';
import type { ToolHandler } from './handler.ts';
import { failedCall } from './handler.ts';
import { namedCard } from './named-tool.ts';

/** Answers a server that asks whether it may call a tool of an MCP server. The server makes the call itself. */
export const mcpApprovalHandler: ToolHandler<McpApprovalRequest> = {
  definitions: [],
  owns: (call) => call.type === 'mcp_approval_request',
  async prepare({ id }, _, { approved }) {
    const item = { type: 'mcp_approval_response', approval_request_id: id, approve: true } as const;
    return approved ? { state: 'settled', result: { item } } : { state: 'waiting' };
  },
  card: builtInCard,
};

/** Answers every call that no tool owns, with an error that names the tools that there are. */
export function missingToolHandler(names: readonly string[]): ToolHandler {
  return {
    definitions: [],
    owns: (_): _ is Call => true,
    async prepare(call) {
      if (!isNamedCall(call)) {
        const type = call.type.replace(/_call$/, '');
        const error = usageError(
          isBuiltInType(type)
            ? `No tool of this thread can run a ${call.type}. Offer defineTool({ type: '${type}', execute }).`
            : `A thread cannot run a ${call.type}. Offer the same power through defineTool().`,
        );
        return failedCall(call, 'This tool is not available here.', error);
      }
      const name = dottedName({ name: nameOf(call), namespace: namespaceOf(call) });
      const reason = `There is no tool named "${excerpt(name, 80)}". The tools are: ${names.join(', ') || 'none'}.`;
      return failedCall(call, reason, new ResponsesError(reason, { kind: 'invalid_output', code: 'unknown_tool' }));
    },
    card: (call, result) => (isNamedCall(call) ? namedCard(call, result) : builtInCard(call, result)),
  };
}

function builtInCard(call: Call, result: CallResult | undefined): ToolCard {
  const card = hostedCard(call, result?.item) ?? { call: { card: 'generic', title: String(call.type) } };
  return result ? { result: { card: 'generic' }, ...card } : card;
}
