import type { Cacheable } from './content.ts';
import type { CallBase, Execution } from './item-base.ts';
import type { Open } from './open.ts';

interface VideoItem extends CallBase {
  /** Which side runs the call. With `client`, you send the result. */
  execution?: Execution;
}

interface VideoCall extends VideoItem {
  /** The video, when the server holds it. */
  file_id?: string | null;
  /** The video, when the client holds it. */
  video_id?: string | null;
}

/** The model asks for a video's length and size. */
export interface VideoMetadataCall extends VideoCall {
  type: 'video_metadata_call';
}

/** A video's length and size. */
export interface VideoMetadataCallOutput extends VideoItem {
  type: 'video_metadata_call_output';
  /** The facts, or text that says why there are none. */
  output:
    | { duration_seconds: number; width: number; height: number; has_audio: boolean; source_fps?: number | null }
    | string;
}

/** The model asks for a stretch of a video. */
export interface VideoReadCall extends VideoCall {
  type: 'video_read_call';
  /** Where the stretch starts. */
  start_seconds?: number;
  /** Where it ends. */
  end_seconds?: number;
  /** Whether pictures, sound or both are wanted. */
  modalities?: Open<'frames' | 'audio'>[];
  /** How often to sample pictures, and how to crop and scale them. */
  frames?: {
    fps: number;
    crop?: { x: number; y: number; width: number; height: number } | null;
    size?: { width: number; height: number } | null;
  } | null;
  /** How strongly the stretch is compressed. */
  compression?: number | null;
}

interface VideoExcerpt extends Cacheable {
  /** Pictures, each with its time in the video. */
  frames?: { timestamp_seconds: number; image_url?: string }[] | null;
  /** Sound, with the time at which it starts. */
  audio?: { start_seconds: number; audio_url?: string } | null;
}

/** A stretch of a video. */
export interface VideoReadCallOutput extends VideoItem {
  type: 'video_read_call_output';
  /** The pictures and sound, or text that says why there are none. */
  output?: VideoExcerpt | string;
}
