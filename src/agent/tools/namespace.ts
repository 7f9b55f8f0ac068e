import { checkToolName } from '../../answer/function-tool.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { CustomTool, FunctionTool, NamespaceTool } from '../../protocol/tools.ts';
import { type DefinedTool, isDefined } from './define-tool.ts';

/**
 * Groups tools from `defineTool()` under one name. Tools in different namespaces may share a name.
 *
 * @example
 * tools: [{ type: 'namespace', name: 'crm', description: 'Customer records', tools: [lookup, update] }]
 */
export interface ToolNamespace<App = unknown> {
  type: 'namespace';
  /** Up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** What the group is for. It is all that the model knows of members that are deferred. */
  description?: string | undefined;
  /** Its functions and free-text tools. */
  tools: readonly DefinedTool<App>[];
}

/** What the server is sent for a namespace. `place` names it in messages. */
export function namespaceDefinition(namespace: ToolNamespace<never>, place: string): NamespaceTool {
  const { name, description = '', tools } = namespace;
  checkToolName(name);
  checkOptionNames(namespace, {
    owner: `The namespace ${name}`,
    known: ['type', 'name', 'description', 'tools'],
    remedies: new Map([['defer_loading', 'Set it on each of its tools.']]),
  });
  if (!Array.isArray(tools) || tools.length === 0) {
    throw usageError(`The namespace ${name} has no tools. Give it a list of tools from defineTool(), or leave it out.`);
  }
  const members = tools.map((member, index): FunctionTool | CustomTool => {
    const definition = isDefined(member) && !member.builtIn ? member.definition : undefined;
    if (definition?.type === 'function' || definition?.type === 'custom') return definition;
    throw usageError(
      `${place}.tools[${index}] cannot be in a namespace, which holds only functions and free-text tools from defineTool().`,
    );
  });
  return { type: 'namespace', name, description, tools: members };
}
