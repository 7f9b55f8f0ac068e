// One sample in a fresh process. Plain JavaScript, so that no type stripper warms the process or runs beside it.
const [contender, baseURL, job] = process.argv.slice(2);
const { method, model, warmUp, count = 1, concurrent, expected } = JSON.parse(job);

const sample = {};
const results = [];
/** Does the job `times` times for a model, and gives the results. */
let perform;

async function cpuMsOf(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

async function load() {
  const client = (await import(`./contenders/${contender}.mjs`)).connect(baseURL);
  if (!method) return;
  // Whatever only some jobs need is imported here, so that it adds nothing to the others.
  const call = await client[method]((await import('./tasks.mjs')).tasks);
  if (method.startsWith('relay')) {
    perform = await (await import('./relay-app.mjs')).serve(call, baseURL, sample);
    return;
  }
  perform = async (name, times) => {
    if (concurrent) return Promise.all(Array.from({ length: times }, () => call(name)));
    const answers = [];
    while (answers.length < times) answers.push(await call(name));
    return answers;
  };
}

async function work() {
  if (method) results.push(...(await perform(model, count)));
}

const settle = () => new Promise((resolve) => setTimeout(resolve, 200));
if (warmUp) {
  // Loading has rows of its own, so the others start the clock after one tiny call.
  await load();
  (await import('./tasks.mjs')).prepare(model);
  await perform(warmUp, 1);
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
const isRight = (result) => createHash('sha256').update(JSON.stringify(result)).digest('hex') === expected;
if (!results.every(isRight) || (method && results.length < count)) {
  throw new Error(`${contender} gave the wrong result for ${model}: ${JSON.stringify(results[0])?.slice(0, 200)}`);
}
process.stdout.write(JSON.stringify(sample), () => process.exit());
