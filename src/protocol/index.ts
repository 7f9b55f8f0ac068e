export type { Warning, WarningHandler } from '../core/warning.ts';
export { type Citation, citations } from './citations.ts';
export { citedText } from './cited-text.ts';
export type {
  Annotation,
  ContainerFileCitation,
  ContentPartBufferReference,
  FileCitation,
  FilePath,
  InputAudio,
  InputFile,
  InputImage,
  InputPart,
  InputText,
  InputVideoReference,
  Logprob,
  OutputPart,
  OutputText,
  ReasoningText,
  Refusal,
  SummaryText,
  UnknownPart,
  UrlCitation,
} from './content.ts';
export type * from './events.ts';
export type {
  ChunkingStrategy,
  FileListParams,
  FileParams,
  FilePurpose,
  StoredFile,
  VectorStore,
  VectorStoreFile,
  VectorStoreFileListParams,
  VectorStoreFileParams,
  VectorStoreListParams,
  VectorStoreParams,
} from './files.ts';
export type { HttpInfo, RateLimit } from './http-info.ts';
export type * from './items.ts';
export { answerText, functionCalls } from './output.ts';
export { type OutputFile, outputFiles } from './output-files.ts';
export { filePart, imagePart } from './parts.ts';
export type {
  Includable,
  JsonSchemaFormat,
  ReasoningConfig,
  ResponseParams,
  TextConfig,
  TextFormat,
  WithExtras,
} from './request.ts';
export type {
  CompactedResponse,
  CompactParams,
  Conversation,
  ConversationParams,
  CountTokensParams,
  Deletion,
  StoredItem,
  TokenCount,
} from './resources.ts';
export type * from './response.ts';
export type {
  ApplyPatchTool,
  ClockTool,
  CodeInterpreterTool,
  ComputerTool,
  ComputerUsePreviewTool,
  CustomTool,
  FileFilter,
  FileSearchTool,
  FunctionTool,
  ImageGenerationTool,
  LocalShellTool,
  McpTool,
  McpToolFilter,
  NamespaceTool,
  ProgrammaticToolCallingTool,
  ShellEnvironment,
  ShellTool,
  Tool,
  ToolChoice,
  ToolSearchTool,
  UnknownTool,
  VideoReadTool,
  WebSearchPreviewTool,
  WebSearchTool,
} from './tools.ts';
