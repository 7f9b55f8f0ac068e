import { asObject, asObjects } from '../core/json.ts';
import { citedParts } from './citations.ts';
import { safeFilename, splitExtension } from './file-names.ts';
import type { OutputItem } from './items.ts';
import type { ModelResponse } from './response.ts';

/** A file that a response made. It is plain JSON, and `client.download()` gives its bytes. */
export interface OutputFile {
  /** A base name that is safe to write, and that no other file of the response has. */
  filename: string;
  /** The file, if the server holds it. */
  file_id?: string | undefined;
  /** The container that holds it, if one does. */
  container_id?: string | undefined;
  /** The content, if the response itself holds it. */
  base64?: string | undefined;
}

/** How each format begins in base64, for servers that do not name it. */
const IMAGE_SIGNS = [
  ['/9j/', 'jpeg'],
  ['UklGR', 'webp'],
  ['R0lGOD', 'gif'],
] as const;

/**
 * The images that a response generated and the files that its code wrote, each once, in order.
 *
 * @example
 * for (const file of outputFiles(response)) await writeFile(file.filename, (await client.download(file)).bytes);
 */
export function outputFiles({ output }: Pick<ModelResponse, 'output'>): OutputFile[] {
  const found = new Map<string, OutputFile>();
  for (const [index, item] of output.entries()) {
    for (const file of filesIn(item)) {
      const key = file.file_id ? `${file.container_id}/${file.file_id}` : `${item.id ?? index}/${file.filename}`;
      if (!found.has(key)) found.set(key, file);
    }
  }
  return withOwnNames(withoutRepeatedCharts([...found.values()]));
}

function filesIn(item: OutputItem): OutputFile[] {
  if (item.type === 'image_generation_call') {
    const { id, result: base64, output_format } = item;
    if (typeof base64 !== 'string' || base64 === '') return [];
    const format = output_format ?? IMAGE_SIGNS.find(([sign]) => base64.startsWith(sign))?.[1] ?? 'png';
    return [{ filename: `${id || 'image'}.${format}`, base64 }];
  }
  if (item.type === 'code_interpreter_call') {
    return asObjects(item.outputs).flatMap(({ url }, index) => {
      const [prefix, format] = /^data:image\/(\w{1,16})[^,]{0,64};base64,/.exec(String(url)) ?? [];
      if (!prefix) return [];
      const filename = `${item.id || 'chart'}-${index + 1}.${format}`;
      return [{ filename, container_id: item.container_id ?? '', base64: String(url).slice(prefix.length) }];
    });
  }
  return citedParts(item)
    .flatMap((part) => part.citations.map(asObject))
    .flatMap(({ type, file_id, container_id, filename }) => {
      if ((type !== 'container_file_citation' && type !== 'file_path') || typeof file_id !== 'string') return [];
      return [
        { filename: String(filename || file_id), file_id, ...(typeof container_id === 'string' && { container_id }) },
      ];
    });
}

/**
 * A chart that the code displays can come twice: as data among the call's outputs, and as a cited file that is named
 * after its own id. Nothing links the two, so whichever way shows more charts is the one that is kept.
 */
function withoutRepeatedCharts(files: OutputFile[]): OutputFile[] {
  const inContainers = files.filter((file) => file.container_id !== undefined);
  const inline = inContainers.filter((file) => file.base64 !== undefined);
  const cited = inContainers.filter((file) => file.filename === `${file.file_id}.png`);
  const repeats = new Set(inline.length > cited.length ? cited : inline);
  return files.filter((file) => !repeats.has(file));
}

/** Files from two folders can share a base name, and some systems ignore its case. Writing both would lose one. */
function withOwnNames(files: OutputFile[]): OutputFile[] {
  const uses = new Map<string, number>();
  const keyOf = (name: string): string => name.normalize().toLowerCase();
  return files.map((file) => {
    const wanted = safeFilename(file.filename);
    const [stem, extension] = splitExtension(wanted);
    let filename = wanted;
    let count = uses.get(keyOf(wanted)) ?? 1;
    while (uses.has(keyOf(filename))) filename = `${stem}-${++count}${extension}`;
    uses.set(keyOf(filename), 1).set(keyOf(wanted), count);
    return { ...file, filename };
  });
}
