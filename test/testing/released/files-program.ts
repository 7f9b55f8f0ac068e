/** The part of the version 2 recording that version 1 could not hold: an upload, and a reply that is not text. */
export async function filesProgram(client) {
  const file = new Uint8Array([137, 80, 78, 71, 0, 255]);
  const { id } = await client.files.create({ file, filename: 'chart.png', purpose: 'vision' });
  return [...new Uint8Array(await (await client.files.content(id)).arrayBuffer())];
}
