import { excerpt, usageError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { isNamedCall, nameOf } from '../../protocol/calls.ts';
import { dottedName, flatName, namespaceOf, type ToolName } from '../../protocol/namespaces.ts';
import type { Tool } from '../../protocol/tools.ts';
import { type DefinedTool, isDefined } from './define-tool.ts';
import type { ToolHandler } from './handler.ts';
import { namespaceDefinition, type ToolNamespace } from './namespace.ts';
import { mcpApprovalHandler, missingToolHandler } from './standing-handlers.ts';

/** A tool that the thread runs. */
export interface Runnable extends ToolName {
  handler: ToolHandler;
  isBuiltIn: boolean;
}

/** The tools on offer in one step: those that the thread runs, and those that it only declares. */
export class Toolbox {
  readonly definitions: Tool[] = [];
  readonly runnable: Runnable[] = [];
  /** Each tool under every name by which a model may call it: `crm.lookup` and `crm__lookup` for one in a namespace. */
  readonly #byName = new Map<string, Runnable>();
  readonly #namespaces = new Set<string>();
  readonly #missing: ToolHandler;

  constructor(tools: readonly (DefinedTool<never> | ToolNamespace<never> | Tool)[]) {
    if (!Array.isArray(tools)) throw usageError('tools must be an array, such as [weather, { type: "web_search" }].');
    for (const [index, tool] of tools.entries()) {
      if (isDefined(tool)) {
        this.#add(tool);
        this.definitions.push(...tool.handler.definitions);
      } else if (tool?.type === 'namespace') this.#addNamespace(tool, `tools[${index}]`);
      else this.definitions.push(checkHosted(tool, index));
    }
    for (const name of this.#namespaces) if (this.#byName.has(name)) throw takenError(name);
    for (const { name } of this.runnable.filter(({ isBuiltIn }) => isBuiltIn)) {
      if (this.definitions.filter(({ type }) => type === name).length > 1) {
        throw usageError(`Two tools have the type ${name}, and a request can have only one. Leave one out.`);
      }
    }
    this.#missing = missingToolHandler(this.runnable.map(dottedName));
  }

  /** Whether one of the tools can answer this call. */
  answers(call: Call): boolean {
    return this.handlerFor(call) !== this.#missing;
  }

  handlerFor(call: Call): ToolHandler {
    return mcpApprovalHandler.owns(call) ? mcpApprovalHandler : (this.toolFor(call)?.handler ?? this.#missing);
  }

  /** The name of the tool that a call is for. It is the same in whatever form the server has sent the call. */
  nameFor(call: Call): ToolName {
    const { name, namespace } = this.toolFor(call) ?? this.#nameIn(call);
    return { name, ...(namespace && { namespace }) };
  }

  /** A call never reaches a tool of the same name in another namespace, or outside any. */
  toolFor(call: Call): Runnable | undefined {
    if (!isNamedCall(call)) return this.runnable.find(({ handler }) => handler.owns(call));
    const tool = this.#byName.get(dottedName(this.#nameIn(call)));
    return tool?.handler.owns({ ...call, name: tool.name }) ? tool : undefined;
  }

  #nameIn(call: Call): ToolName {
    return { name: nameOf(call), namespace: namespaceOf(call, (name) => this.#namespaces.has(name)) };
  }

  #addNamespace(namespace: ToolNamespace<never>, place: string): void {
    this.definitions.push(namespaceDefinition(namespace, place));
    if (this.#namespaces.has(namespace.name)) throw takenError(namespace.name);
    this.#namespaces.add(namespace.name);
    for (const member of namespace.tools) this.#add(member, namespace.name);
  }

  #add({ definition, builtIn, handler, handlerAmong }: DefinedTool<never>, namespace?: string): void {
    const tool = {
      name: definition.name ?? definition.type,
      namespace,
      // The list is whole by the time that a search reads it.
      handler: handlerAmong?.(this.definitions) ?? handler,
      isBuiltIn: builtIn === true,
    };
    for (const name of new Set([dottedName(tool), flatName(tool)])) {
      if (this.#byName.has(name)) throw takenError(name);
      this.#byName.set(name, tool);
    }
    this.runnable.push(tool);
  }
}

function takenError(name: string): Error {
  return usageError(`Two tools are named ${name}. Rename one.`);
}

function checkHosted(tool: Tool, index: number): Tool {
  if (typeof tool?.type !== 'string') {
    throw usageError(`tools[${index}] is not a tool. Make it with defineTool(), or give a hosted tool its type.`);
  }
  if (/^(function|custom|computer|computer_use_preview)$/.test(tool.type)) {
    throw usageError(
      `tools[${index}] is a bare ${excerpt(tool.type)} definition, which a thread has no way to run. Make the tool with defineTool().`,
    );
  }
  return tool;
}
