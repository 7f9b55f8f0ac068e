import type { Open, UnknownType } from './open.ts';

/** Content that can end a cached prefix of the prompt. */
export interface Cacheable {
  /** Asks the server to cache the prompt up to here, for `ttl`. At most four are written per request. */
  prompt_cache_breakpoint?: { mode: Open<'explicit'>; ttl?: Open<'30m' | '12h'> } | null;
}

/** Text for the model to read. */
export interface InputText extends Cacheable {
  type: 'input_text';
  /** The text. */
  text: string;
}

/** An image for the model to look at. `imagePart()` makes one from bytes. */
export interface InputImage extends Cacheable {
  type: 'input_image';
  /** A web address or a data URL, as a plain string. */
  image_url?: string | null;
  /** An uploaded image, in place of `image_url`. */
  file_id?: string | null;
  /** How closely to look. More detail costs more tokens. */
  detail?: Open<'auto' | 'low' | 'high' | 'original'> | null | undefined;
}

/** A document for the model to read. `filePart()` makes one from bytes. */
export interface InputFile extends Cacheable {
  type: 'input_file';
  /** An uploaded file. */
  file_id?: string | null;
  /** An address that the server fetches the file from. */
  file_url?: string | null;
  /** The file itself as a base64 data URL. Needs `filename`. */
  file_data?: string | null;
  /** The name that the model sees. */
  filename?: string | null;
  /** How finely pages are rendered. */
  detail?: Open<'auto' | 'low' | 'high'>;
}

/** A recording for the model to listen to. */
export interface InputAudio extends Cacheable {
  type: 'input_audio';
  /** The recording as a data URL. */
  audio_url?: string;
  /** An uploaded recording, in place of `audio_url`. */
  file_id?: string;
  /** The media type, with a sample rate for raw `audio/pcm`. */
  format?: { type: string; sample_rate?: number };
}

/** A video that the model can read from with the `video_read` tool. */
export interface InputVideoReference extends Cacheable {
  type: 'input_video_reference';
  /** Which side holds the video and serves reads of it. */
  execution: Open<'client' | 'server'>;
  /** The upload, when the server holds it. */
  file_id?: string;
  /** Your own name for it, when the client holds it. */
  video_id?: string;
}

/** Content that was uploaded earlier on the same WebSocket. */
export interface ContentPartBufferReference {
  type: 'content_part_buffer_reference';
  /** The name it was uploaded under. */
  buffer_id: string;
}

/** A part of a type that this package does not know, exactly as it was sent. */
export interface UnknownPart {
  type: UnknownType;
  [field: string]: unknown;
}

/** One piece of a message to the model, or of a tool's result. */
export type InputPart =
  InputText | InputImage | InputFile | InputAudio | InputVideoReference | ContentPartBufferReference | UnknownPart;

/** Text that the model wrote. */
export interface OutputText {
  type: 'output_text';
  /** The text. */
  text: string;
  /** Sources and files that the text refers to. */
  annotations?: Annotation[];
  /** One entry per token, when `include` asks for `message.output_text.logprobs`. */
  logprobs?: Logprob[] | null;
}

/** The model declined to answer. */
export interface Refusal {
  type: 'refusal';
  /** The model's explanation, fit to show to a user. */
  refusal: string;
}

/** One piece of a message from the model. */
export type OutputPart = OutputText | Refusal | UnknownPart;

/** A digest of the model's reasoning. */
export interface SummaryText {
  type: 'summary_text';
  /** The digest. */
  text: string;
}

/** The model's reasoning in full, from servers that reveal it. */
export interface ReasoningText {
  type: 'reasoning_text';
  /** The reasoning. */
  text: string;
}

/** How likely the model found a token. */
export interface Logprob {
  /** The token as text. */
  token: string;
  /** The natural logarithm of its probability. */
  logprob: number;
  /** The token as UTF-8, which matters when it is part of a character. */
  bytes?: number[] | null;
  /** The likeliest candidates at this position, as many as `top_logprobs` asked for. */
  top_logprobs?: Partial<Omit<Logprob, 'top_logprobs'>>[];
}

/** A web page behind a span of the text. */
export interface UrlCitation {
  type: 'url_citation';
  /** The page's address. */
  url: string;
  /** The page's title. */
  title?: string;
  /** Where the span starts. */
  start_index?: number;
  /** Where the span ends. */
  end_index?: number;
}

/** A file that a file search drew on. */
export interface FileCitation {
  type: 'file_citation';
  /** The file. */
  file_id: string;
  /** Its name. */
  filename?: string;
  /** The position that the citation belongs to. */
  index?: number;
}

/** A file in a container, mentioned by a span of the text. */
export interface ContainerFileCitation {
  type: 'container_file_citation';
  /** The container that holds the file. */
  container_id: string;
  /** The file. */
  file_id: string;
  /** Its name. */
  filename?: string;
  /** Where the span starts. */
  start_index?: number;
  /** Where the span ends. */
  end_index?: number;
}

/** A link to a file that the model made. */
export interface FilePath {
  type: 'file_path';
  /** The file. */
  file_id: string;
  /** The position that the link belongs to. */
  index?: number;
}

/** A source or file that output text refers to. */
export type Annotation = UrlCitation | FileCitation | ContainerFileCitation | FilePath | UnknownPart;
