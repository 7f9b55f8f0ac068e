import fc from 'fast-check';

// A developer's own key or proxy must never take part in a test.
for (const name of Object.keys(process.env)) {
  if (/^OPENAI_|^(https?|no|all)_proxy$/i.test(name)) delete process.env[name];
}

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });
