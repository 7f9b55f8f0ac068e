import { isObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';
import type { NamedCall } from '../../protocol/calls.ts';
import type { Tool } from '../../protocol/tools.ts';
import type { DefinedTool } from './define-tool.ts';

/** A thread's tools: those that it runs, and those that it only declares. */
export class Toolbox {
  readonly definitions: Tool[] = [];
  readonly #defined = new Map<string, DefinedTool>();

  constructor(tools: readonly (DefinedTool | Tool)[]) {
    if (!Array.isArray(tools)) throw usageError('tools must be an array, such as [weather, { type: "web_search" }].');
    for (const [index, tool] of tools.entries()) {
      if (!isDefined(tool)) {
        this.definitions.push(checkHosted(tool, index));
        continue;
      }
      const { name } = tool.definition;
      if (this.#defined.has(name)) throw usageError(`Two tools are named ${name}. Rename one.`);
      this.#defined.set(name, tool);
      this.definitions.push(tool.definition);
    }
  }

  get names(): string[] {
    return [...this.#defined.keys()];
  }

  /** A thread declares no namespaces, so the one that a tool search gives a call says nothing. */
  find(call: NamedCall): DefinedTool | undefined {
    const tool = this.#defined.get(call.name);
    return (tool?.definition.type === 'custom') === (call.type === 'custom_tool_call') ? tool : undefined;
  }
}

function isDefined(tool: unknown): tool is DefinedTool {
  return isObject(tool) && isObject(tool.definition) && isObject(tool.behaviour);
}

function checkHosted(tool: Tool, index: number): Tool {
  if (typeof tool?.type !== 'string') {
    throw usageError(`tools[${index}] is not a tool. Make it with defineTool(), or give a hosted tool its type.`);
  }
  if (/^(function|custom|namespace|computer|computer_use_preview)$/.test(tool.type)) {
    throw usageError(
      `tools[${index}] is a bare ${excerpt(tool.type)} definition, which a thread has no way to run. Make the tool with defineTool().`,
    );
  }
  return tool;
}
