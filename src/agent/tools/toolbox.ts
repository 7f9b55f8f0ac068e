import { isObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import type { Tool } from '../../protocol/tools.ts';
import type { DefinedTool } from './define-tool.ts';
import type { ToolHandler } from './handler.ts';
import { mcpApprovalHandler, missingToolHandler } from './standing-handlers.ts';

/** The tools on offer in one step: those that the thread runs, and those that it only declares. */
export class Toolbox {
  readonly definitions: Tool[] = [];
  readonly #handlers: ToolHandler[] = [mcpApprovalHandler];
  readonly #missing: ToolHandler;

  constructor(tools: readonly (DefinedTool<never> | Tool)[]) {
    if (!Array.isArray(tools)) throw usageError('tools must be an array, such as [weather, { type: "web_search" }].');
    const names = new Set<string>();
    for (const [index, tool] of tools.entries()) {
      if (!isDefined(tool)) {
        this.definitions.push(checkHosted(tool, index));
        continue;
      }
      const { name } = tool.definition;
      if (names.has(name)) throw usageError(`Two tools are named ${name}. Rename one.`);
      names.add(name);
      this.#handlers.push(tool.handler);
      this.definitions.push(...tool.handler.definitions);
    }
    this.#missing = missingToolHandler([...names]);
  }

  /** Whether one of the tools can answer this call. */
  answers(call: Call): boolean {
    return this.handlerFor(call) !== this.#missing;
  }

  handlerFor(call: Call): ToolHandler {
    return this.#handlers.find((handler) => handler.owns(call)) ?? this.#missing;
  }
}

function isDefined(tool: unknown): tool is DefinedTool {
  return isObject(tool) && isObject(tool.definition) && isObject(tool.handler);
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
