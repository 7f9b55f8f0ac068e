const MAX_NAME_LENGTH = 64;

/** A tool as the Responses side knows it. */
export interface ToolIdentity {
  name: string;
  namespace?: string;
  /** Absent for a function. A custom tool takes free text, and a search finds more tools. */
  kind?: 'custom' | 'search';
}

/** The `tool_search` that the caller runs. It has no name of its own. */
export const TOOL_SEARCH: ToolIdentity = { name: 'tool_search', kind: 'search' };

/** Gives each tool a name that Chat servers accept, and finds the tool again from the name that a model calls. */
export class ToolNames {
  readonly #chatNames = new Map<string, string>();
  readonly #tools = new Map<string, ToolIdentity>();
  /** Other spellings of a namespaced tool; `null` where one could mean several. */
  readonly #aliases = new Map<string, ToolIdentity | null>();

  constructor(offered: readonly ToolIdentity[]) {
    // A tool whose own name will do keeps it, wherever it stands in the list.
    const keepsName = (tool: ToolIdentity): boolean => flatName(tool) === tool.name && tool.kind !== 'search';
    for (const tool of [...offered.filter(keepsName), ...offered.filter((each) => !keepsName(each))]) {
      this.#register(tool);
      if (!tool.namespace) continue;
      for (const alias of [tool.name, `${tool.namespace}.${tool.name}`]) {
        this.#aliases.set(alias, this.#aliases.has(alias) ? null : tool);
      }
    }
  }

  /** The Chat name of a tool. History can hold calls to tools that are no longer offered, and they get one too. */
  toChat(tool: ToolIdentity): string {
    const meant = this.#chatNames.has(toolKey(tool)) || tool.namespace ? tool : (this.#aliases.get(tool.name) ?? tool);
    return this.#chatNames.get(toolKey(meant)) ?? this.#register(meant);
  }

  /** Prompts speak of tools by their own names, so models sometimes call those instead of the flattened ones. */
  fromChat(name: string): ToolIdentity | undefined {
    return this.#tools.get(name) ?? this.#aliases.get(name) ?? undefined;
  }

  /** Whether `start` could be the first fragment of a longer name. */
  couldContinue(start: string): boolean {
    return [...this.#tools.keys()].some((name) => name.length > start.length && name.startsWith(start));
  }

  #register(tool: ToolIdentity): string {
    const key = toolKey(tool);
    let name = flatName(tool);
    for (let attempt = 0; this.#tools.has(name); attempt++) name = withDigest(flatName(tool), key + attempt);
    this.#chatNames.set(key, name);
    this.#tools.set(name, tool);
    return name;
  }
}

export function toolKey({ namespace = '', name, kind }: ToolIdentity): string {
  return JSON.stringify(kind === 'search' ? [kind] : [namespace, name]);
}

function flatName(tool: ToolIdentity): string {
  const name = (tool.namespace ? `${tool.namespace}__${tool.name}` : tool.name).replace(/[^\w-]/g, '_');
  return name.length > MAX_NAME_LENGTH ? withDigest(name, toolKey(tool)) : name;
}

/** A digest (FNV-1a), unlike a counter, gives a tool the same name in every request of a conversation. */
function withDigest(name: string, key: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  const suffix = `_${(hash >>> 0).toString(16).padStart(8, '0')}`;
  const room = MAX_NAME_LENGTH - suffix.length;
  // The end of a long name says what the tool does; its start says only where it comes from.
  return (name.length > room ? `${name.slice(0, 15)}_${name.slice(16 - room)}` : name) + suffix;
}
