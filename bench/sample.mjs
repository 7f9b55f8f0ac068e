// One sample in a fresh process. Plain JavaScript, so that no type stripper warms the process or runs beside it.
const [contender, baseURL, job] = process.argv.slice(2);
const { method, model, warmUp, count = 1, concurrent, expected } = JSON.parse(job);

let start = process.cpuUsage();
const client = (await import(`./contenders/${contender}.mjs`)).connect(baseURL);

let schema;
if (method === 'partials') {
  const { z } = await import('zod');
  schema = z.object({ text: z.string(), rows: z.array(z.object({ id: z.number(), name: z.string() })) });
}
const call = (name) => client[method](name, schema);

// Loading has rows of its own, so the others start the clock after one small call.
if (warmUp) {
  await call(warmUp);
  await new Promise((resolve) => setTimeout(resolve, 200));
  start = process.cpuUsage();
}
const results = [];
if (concurrent) results.push(...(await Promise.all(Array.from({ length: count }, () => call(model)))));
else if (method) for (let i = 0; i < count; i++) results.push(await call(model));
const { user, system } = process.cpuUsage(start);
const rssMb = process.resourceUsage().maxRSS / 1024;

const { createHash } = await import('node:crypto');
if (results.some((result) => createHash('sha256').update(JSON.stringify(result)).digest('hex') !== expected)) {
  throw new Error(`${contender} gave the wrong result for ${model}.`);
}
process.stdout.write(JSON.stringify({ cpuMs: (user + system) / 1000, rssMb }), () => process.exit());
