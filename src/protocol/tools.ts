import type * as hosted from './hosted-tools.ts';
import type { Execution } from './item-base.ts';
import type { Open, UnknownType } from './open.ts';

export type * from './hosted-tools.ts';

/** A tool that a program written by the model can call too. */
export interface ProgrammableTool {
  /** Whether the model may call it itself, from a program, or both. */
  allowed_callers?: readonly Open<'direct' | 'programmatic'>[] | null | undefined;
}

interface NamedTool extends ProgrammableTool {
  /** What the model calls it: letters, digits, `_` and `-`. */
  name: string;
  /** What it does and when to use it, for the model to read. */
  description?: string | null;
  /** Keeps the definition out of the prompt until a tool search finds it. */
  defer_loading?: boolean | undefined;
  /** Lets the model carry on without waiting for the result. */
  async?: boolean;
}

/** A function of yours that takes JSON. The fields are flat, with no `function` wrapper. */
export interface FunctionTool extends NamedTool {
  type: 'function';
  /** The JSON Schema of its arguments. */
  parameters?: Record<string, unknown> | null;
  /** Whether the server holds the arguments to the schema. Servers differ on the default. */
  strict?: boolean | null;
  /** The JSON Schema of its result. */
  output_schema?: Record<string, unknown> | null;
}

/** A tool of yours that takes free text. */
export interface CustomTool extends NamedTool {
  type: 'custom';
  /** Any text, or a grammar that the text has to follow. */
  format?: { type: 'text' } | { type: 'grammar'; syntax: Open<'lark' | 'regex'>; definition: string };
}

/** A group of tools. Calls to them carry the group's name as `namespace`. */
export interface NamespaceTool {
  type: 'namespace';
  /** The group's name. */
  name: string;
  /** What the group is for. */
  description?: string;
  /** Its members. */
  tools: readonly ((Omit<FunctionTool, 'parameters'> & { parameters?: unknown }) | CustomTool)[];
}

/** Lets the model find tools marked `defer_loading`. */
export interface ToolSearchTool {
  type: 'tool_search';
  /** Which side runs the search. */
  execution?: Execution;
  /** How to use a search that you run. */
  description?: string | null;
  /** The JSON Schema of a query to a search that you run. */
  parameters?: unknown;
}

/** Lets the model operate a computer through you. */
export interface ComputerTool {
  type: 'computer';
}

/** The earlier form of the `computer` tool. */
export interface ComputerUsePreviewTool {
  type: 'computer_use_preview';
  /** The kind of system being operated. */
  environment: Open<'browser' | 'linux' | 'mac' | 'ubuntu' | 'windows'>;
  /** The screen's width in pixels. */
  display_width: number;
  /** The screen's height in pixels. */
  display_height: number;
}

/** Where shell commands run: with you, in a new container, or in one that exists. */
export type ShellEnvironment =
  | { type: 'local'; skills?: readonly { name: string; description: string; path: string }[] }
  | (hosted.ContainerSettings & { type: 'container_auto'; skills?: readonly ContainerSkill[] })
  | { type: 'container_reference'; container_id: string };

type ContainerSkill =
  | { type: 'skill_reference'; skill_id: string; version?: string }
  | { type: 'inline'; name: string; description: string; source: { type: 'base64'; media_type: string; data: string } };

/** Lets the model run shell commands. */
export interface ShellTool extends ProgrammableTool {
  type: 'shell';
  /** Where they run. */
  environment?: ShellEnvironment | null;
}

/** The earlier form of the `shell` tool. */
export interface LocalShellTool {
  type: 'local_shell';
}

/** Lets the model create, change and delete files through you. */
export interface ApplyPatchTool extends ProgrammableTool {
  type: 'apply_patch';
}

/** Lets the model read from the videos that the input refers to. */
export interface VideoReadTool {
  type: 'video_read';
  /** Which side serves the reads. */
  execution: Execution;
}

/** A tool that only some server knows. It is sent as given; cast to this type if its name has no vendor prefix. */
export interface UnknownTool {
  type: UnknownType;
  [field: string]: unknown;
}

/** Something that the model may use. */
export type Tool =
  | FunctionTool
  | CustomTool
  | NamespaceTool
  | ToolSearchTool
  | ComputerTool
  | ComputerUsePreviewTool
  | ShellTool
  | LocalShellTool
  | ApplyPatchTool
  | VideoReadTool
  | hosted.WebSearchTool
  | hosted.WebSearchPreviewTool
  | hosted.FileSearchTool
  | hosted.CodeInterpreterTool
  | hosted.McpTool
  | hosted.ImageGenerationTool
  | hosted.ProgrammaticToolCallingTool
  | hosted.ClockTool
  | UnknownTool;

/** Whether the model has to use a tool, and which. */
export type ToolChoice =
  | 'none'
  | 'auto'
  | 'required'
  | { type: 'function'; name: string }
  | { type: 'custom'; name: string }
  | { type: 'mcp'; server_label?: string; name?: string | null }
  | { type: 'allowed_tools'; mode: 'auto' | 'required'; tools: readonly Record<string, unknown>[] }
  | { type: Exclude<Tool['type'], 'function' | 'custom' | 'mcp'> | 'computer_use' };
