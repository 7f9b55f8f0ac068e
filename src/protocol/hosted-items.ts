import type { CallBase, ItemBase } from './item-base.ts';
import type { Open } from './open.ts';
import type { ServerError } from './response.ts';

/** The tools that an MCP server offers. */
export interface McpListTools extends ItemBase {
  type: 'mcp_list_tools';
  /** The MCP server, by the label that its tool gave it. */
  server_label: string;
  /** Each tool, with the JSON Schema of its arguments. */
  tools: { name: string; input_schema: unknown; description?: string | null; annotations?: unknown }[];
  /** Why the list could not be fetched. */
  error?: string | null;
}

/** A call that the server made to an MCP server. */
export interface McpCall extends ItemBase {
  type: 'mcp_call';
  /** The MCP server, by the label that its tool gave it. */
  server_label: string;
  /** The tool that was called. */
  name: string;
  /** Its arguments, as JSON text. */
  arguments: string;
  /** What it returned. */
  output?: string | null;
  /** Why it failed. A failed tool does not fail the response. */
  error?: string | { type: string; code?: number; message?: string; content?: unknown } | null;
  /** The approval that let it run. */
  approval_request_id?: string | null;
}

/** A page or an image that a web search found. */
export type WebSearchResult =
  | { type: 'text_result'; url?: string; title?: string; snippet?: string }
  | {
      type: 'image_result';
      image_url: string;
      source_website_url?: string;
      caption?: string | null;
      image_width?: number;
      image_height?: number;
      thumbnail_url?: string | null;
      thumbnail_width?: number;
      thumbnail_height?: number;
    };

/** One step of web research. */
export interface WebSearchCall extends ItemBase {
  type: 'web_search_call';
  /** What the step did. Often absent until the item is done. */
  action?:
    | { type: 'search'; query?: string; queries?: string[]; sources?: { type: string; url?: string; name?: string }[] }
    | { type: 'open_page'; url?: string | null }
    | { type: 'find_in_page'; url: string; pattern: string };
  /** What it found, when `include` asks for `web_search_call.results`. */
  results?: WebSearchResult[] | null;
}

/** A passage that a file search found. */
export interface FileSearchResult {
  /** The file it is from. */
  file_id?: string;
  /** That file's name. */
  filename?: string;
  /** The passage. */
  text?: string;
  /** Relevance, from 0 to 1. */
  score?: number;
  /** The labels stored with the file. */
  attributes?: Record<string, string | number | boolean> | null;
}

/** A search of vector stores. */
export interface FileSearchCall extends ItemBase {
  type: 'file_search_call';
  /** What was searched for. */
  queries: string[];
  /** What was found, when `include` asks for `file_search_call.results`. */
  results?: FileSearchResult[] | null;
}

/** Code that the server ran for the model. */
export interface CodeInterpreterCall extends ItemBase {
  type: 'code_interpreter_call';
  /** The source. Null until the model starts writing it, and some servers never reveal it. */
  code?: string | null;
  /** The container that it ran in. */
  container_id?: string;
  /** What it printed and drew, when `include` asks for `code_interpreter_call.outputs`. */
  outputs?: ({ type: 'logs'; logs: string } | { type: 'image'; url: string })[] | null;
}

/** An image that the server made. */
export interface ImageGenerationCall extends ItemBase {
  type: 'image_generation_call';
  /** The image in base64, once it is finished. Often megabytes. */
  result?: string | null;
  /** The prompt that the image model was given. */
  revised_prompt?: string | null;
  /** The file format of `result`. */
  output_format?: Open<'png' | 'jpeg' | 'webp' | 'gif' | 'svg'> | null;
  /** Whether the image is new or an edit. */
  action?: string | null;
  /** Whether the background is transparent. */
  background?: string | null;
  /** The quality level used. */
  quality?: string | null;
  /** Width by height, as in `1024x1024`. */
  size?: string | null;
  /** Why there is no image. */
  error?: ServerError | null;
  /** Tokens spent on drawing an SVG. */
  svg_usage?: {
    model: string;
    input_tokens: number;
    output_tokens: number;
    reasoning_tokens: number;
    total_tokens: number;
  };
}

/** A program that the model wrote to call tools. */
export interface Program extends CallBase {
  type: 'program';
  /** The source. */
  code: string;
  /** An opaque value that has to be sent back unchanged. */
  fingerprint: string;
}

/** The result of a program. */
export interface ProgramOutput extends CallBase {
  type: 'program_output';
  /** What it returned. */
  result: string;
}

/** The model asked for the time. */
export interface ClockCall extends CallBase {
  type: 'clock_call';
}

/** The server's answer to a clock call. */
export interface ClockCallOutput extends CallBase {
  type: 'clock_call_output';
  /** The time, in RFC 3339 form. */
  output: string;
}
