import type { Open } from './open.ts';
import type { ReasoningConfig } from './request.ts';
import type { ProgrammableTool } from './tools.ts';

interface WebSearchSettings {
  /** How much of what is found goes into the prompt. */
  search_context_size?: Open<'low' | 'medium' | 'high'>;
  /** Whether to look for text, images or both. */
  search_content_types?: readonly Open<'text' | 'image'>[];
  /** Roughly where the user is, for local results. */
  user_location?: {
    type?: 'approximate';
    city?: string | null;
    region?: string | null;
    country?: string | null;
    timezone?: string | null;
  } | null;
}

/** Lets the model search the web. */
export interface WebSearchTool extends WebSearchSettings {
  type: 'web_search' | 'web_search_2025_08_26';
  /** Confines results to these domains. */
  filters?: { allowed_domains?: readonly string[] | null } | null;
  /** False confines the search to pages that the server has cached. */
  external_web_access?: boolean;
  /** How many images to return, and whether with captions. */
  image_settings?: { max_results?: number | null; caption?: boolean | null };
}

/** The earlier form of the `web_search` tool. */
export interface WebSearchPreviewTool extends WebSearchSettings {
  type: 'web_search_preview' | 'web_search_preview_2025_03_11';
}

/** A test of a file's attributes, or several joined by `and` or `or`. */
export type FileFilter =
  | {
      type: 'eq' | 'ne' | 'gt' | 'gte' | 'lt' | 'lte' | 'in' | 'nin';
      key: string;
      value: string | number | boolean | readonly (string | number)[];
    }
  | { type: 'and' | 'or'; filters: readonly unknown[] };

/** Lets the model search uploaded files. */
export interface FileSearchTool {
  type: 'file_search';
  /** The stores to search. */
  vector_store_ids: readonly string[];
  /** Confines the search to files whose attributes match. */
  filters?: FileFilter | null;
  /** The most passages to return. */
  max_num_results?: number;
  /** How passages are scored, and the lowest score to keep. */
  ranking_options?: {
    ranker?: Open<'auto'>;
    score_threshold?: number;
    hybrid_search?: { embedding_weight: number; text_weight: number };
  };
}

/** How the server sets up a new container. */
export interface ContainerSettings {
  /** Uploads to put in it. */
  file_ids?: readonly string[];
  /** How much memory it gets. */
  memory_limit?: Open<'1g' | '4g' | '16g' | '64g'> | null;
  /** What it may reach. `domain_secrets` holds secrets: keep it out of logs. */
  network_policy?:
    | { type: 'disabled' }
    | {
        type: 'allowlist';
        allowed_domains: readonly string[];
        domain_secrets?: readonly { domain: string; name: string; value: string }[];
      };
}

/** Lets the model run code on the server. */
export interface CodeInterpreterTool extends ProgrammableTool {
  type: 'code_interpreter';
  /** A container's id, or settings for a new one. */
  container?: string | (ContainerSettings & { type: 'auto' });
}

/** Picks out some of an MCP server's tools. */
export interface McpToolFilter {
  /** The tools with these names. */
  tool_names?: readonly string[];
  /** The tools that are, or are not, marked as changing nothing. */
  read_only?: boolean;
}

/** Lets the model call the tools of an MCP server. */
export interface McpTool extends ProgrammableTool {
  type: 'mcp';
  /** Your name for the MCP server. Items quote it. */
  server_label: string;
  /** What the MCP server is for, for the model to read. */
  server_description?: string;
  /** Its address. */
  server_url?: string;
  /** A tunnel to it, in place of `server_url`. */
  tunnel_id?: string;
  /** A ready-made connector, in place of `server_url`. Being phased out. */
  connector_id?: string;
  /** An access token for it. A secret: keep it out of logs. */
  authorization?: string;
  /** Headers to send to it. Often secret: keep them out of logs. */
  headers?: Record<string, string> | null;
  /** The tools that the model may see. */
  allowed_tools?: readonly string[] | McpToolFilter | null;
  /** The tools whose calls wait for consent. */
  require_approval?: 'always' | 'never' | { always?: McpToolFilter; never?: McpToolFilter } | null;
  /** Keeps its tools out of the prompt until a tool search finds them. */
  defer_loading?: boolean;
}

/** Lets the model make and edit images. */
export interface ImageGenerationTool {
  type: 'image_generation';
  /** The image model. */
  model?: string;
  /** Whether to make a new image or edit one from the input. */
  action?: Open<'auto' | 'generate' | 'edit'>;
  /** Width by height, in pixels. */
  size?: Open<'auto' | '1024x1024' | '1024x1536' | '1536x1024'>;
  /** Higher levels take longer and cost more. */
  quality?: Open<'auto' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'>;
  /** Whether the background is transparent. */
  background?: Open<'auto' | 'opaque' | 'transparent'>;
  /** The file format. */
  output_format?: Open<'png' | 'jpeg' | 'webp' | 'gif' | 'svg'>;
  /** From 0 to 100, for lossy formats. */
  output_compression?: number;
  /** How many previews to stream. */
  partial_images?: number;
  /** How closely an edit keeps to the original. */
  input_fidelity?: Open<'low' | 'high'> | null;
  /** The area that an edit may change. */
  input_image_mask?: { image_url?: string; file_id?: string };
  /** How strictly content is filtered. */
  moderation?: Open<'auto' | 'low'>;
  /** How intricate the result should be. */
  complexity?: Open<'low' | 'medium' | 'high'>;
  /** How many frames an animation has. */
  frame_count?: number;
  /** How long each frame shows. */
  frame_duration_ms?: number;
  /** The model that draws an SVG, and its effort. */
  svg?: { model?: string; reasoning?: Pick<ReasoningConfig, 'effort'> | null };
}

/** Lets the model write programs that call other tools. */
export interface ProgrammaticToolCallingTool {
  type: 'programmatic_tool_calling';
}

/** Lets the model ask for the time. */
export interface ClockTool {
  type: 'clock';
}
