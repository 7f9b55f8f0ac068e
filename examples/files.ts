// Asks a question about a PDF, prints the sources and saves a chart: npx tsx examples/files.ts [file.pdf] [question]
import { openAsBlob } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { citedText, outputFiles, type Tool, type UploadProgress } from 'responses-client';
import { connect } from './support/connect.ts';
import { files, samplePdf, script } from './support/report.ts';

const [path = samplePdf, input = 'How did revenue develop? Draw a chart.'] = process.argv.slice(2);
const folder = await mkdtemp(join(tmpdir(), 'charts-'));
const { client, model, close } = await connect(script, { files });

const onProgress = ({ sentBytes, totalBytes }: UploadProgress) =>
  process.stdout.write(`\rUploaded ${Math.floor((100 * sentBytes) / totalBytes)}%`);
const upload = { file: await openAsBlob(path), filename: basename(path), purpose: 'assistants' };
const pdf = await client.files.create(upload, { onProgress });
const store = await client.vectorStores.create({ file_ids: [pdf.id] });
try {
  await client.vectorStores.files.wait(store.id, pdf.id);
  const search: Tool = { type: 'file_search', vector_store_ids: [store.id] };
  const python: Tool = { type: 'code_interpreter', container: { type: 'auto' } };
  const response = await client.create({ model, input, tools: [search, python] });
  console.log(`\n\n${citedText(response)}\n`);
  for (const file of outputFiles(response)) {
    await writeFile(join(folder, file.filename), (await client.download(file)).bytes);
    console.log(`Saved ${join(folder, file.filename)}`);
  }
} finally {
  await Promise.all([client.vectorStores.delete(store.id), client.files.delete(pdf.id)]).finally(close);
}
