// One sample in a fresh process. Plain JavaScript, so that no type stripper warms the process or runs beside it.
const [contender, baseURL, job] = process.argv.slice(2);
const { method, model, warmUp, count = 1, concurrent, expected } = JSON.parse(job);

const results = [];
let client;
let schema;

async function cpuMsOf(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

async function load() {
  client = (await import(`./contenders/${contender}.mjs`)).connect(baseURL);
  if (method !== 'partials') return;
  const { z } = await import('zod');
  schema = z.object({ text: z.string(), rows: z.array(z.object({ id: z.number(), name: z.string() })) });
}

async function work() {
  const call = () => client[method](model, schema);
  if (concurrent) results.push(...(await Promise.all(Array.from({ length: count }, call))));
  else if (method) for (let i = 0; i < count; i++) results.push(await call());
}

const settle = () => new Promise((resolve) => setTimeout(resolve, 200));
const sample = {};
if (warmUp) {
  // Loading has rows of its own, so the others start the clock after one tiny call.
  await load();
  await client[method](warmUp, schema);
  await settle();
}
sample.cpuMs = await cpuMsOf(warmUp ? work : () => load().then(work));
sample.rssMb = process.resourceUsage().maxRSS / 1024;
if (warmUp) {
  // The first run also pays for V8 compiling the hot code, which a server does once.
  await settle();
  sample.againMs = await cpuMsOf(work);
}

const { createHash } = await import('node:crypto');
if (results.some((result) => createHash('sha256').update(JSON.stringify(result)).digest('hex') !== expected)) {
  throw new Error(`${contender} gave the wrong result for ${model}.`);
}
process.stdout.write(JSON.stringify(sample), () => process.exit());
