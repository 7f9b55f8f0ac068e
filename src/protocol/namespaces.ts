import type { InputItem } from './items.ts';

/** Names one tool among those of a request. */
export interface ToolName {
  name: string;
  /** Absent for a tool that is in no namespace. */
  namespace?: string | undefined;
}

/** The namespace that a call names, unless that only says that the tool is in none. */
export function namespaceOf(call: InputItem, isDeclared?: (namespace: string) => boolean): string | undefined {
  if (call.type !== 'function_call' && call.type !== 'custom_tool_call') return undefined;
  const { name, namespace } = call;
  if (typeof namespace !== 'string' || namespace === '') return undefined;
  // After a tool search, OpenAI gives such a tool its own name as a namespace. Its models know the rest as `functions`.
  return (namespace !== name && namespace !== 'functions') || isDeclared?.(namespace) ? namespace : undefined;
}

/** A tool's name as people and models write it: `crm.lookup`. */
export function dottedName({ name, namespace }: ToolName): string {
  return namespace ? `${namespace}.${name}` : name;
}

/** A tool's name on a server that has no namespaces: `crm__lookup`. */
export function flatName({ name, namespace }: ToolName): string {
  return namespace ? `${namespace}__${name}` : name;
}

/**
 * Those of `tools` that an entry of `tool_choice` means. The API gives an entry no place for a namespace, so a name
 * that no tool outside one has stands for every member that has it.
 */
export function chosenBy<T extends ToolName>(entry: Record<string, unknown>, tools: readonly T[]): T[] {
  if (entry.type === 'namespace') return tools.filter(({ namespace }) => namespace && namespace === entry.name);
  const isNamed = entry.type === 'function' || entry.type === 'custom';
  const named = tools.filter(({ name }) => name === (isNamed ? entry.name : entry.type));
  const exact = named.filter(({ namespace }) => namespace === (entry.namespace ?? undefined));
  return exact.length > 0 || entry.namespace || !isNamed ? exact : named;
}
