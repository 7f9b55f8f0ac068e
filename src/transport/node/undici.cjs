// undici loads on first use, and by `require`: Node remembers a failed `import()` for good, so one moment with no free
// file descriptor would break every later call. The build ships this file as it is, and bundlers can follow it.

exports.loadPool = () => {
  provideRequire();
  // undici's main entry also loads fetch, WebSocket, caches and mocks, and takes over the global fetch's dispatcher.
  return {
    Agent: require('undici/lib/dispatcher/agent.js'),
    Pool: require('undici/lib/dispatcher/pool.js'),
    Client: require('undici/lib/dispatcher/client.js'),
    buildConnector: require('undici/lib/core/connect.js'),
  };
};

exports.loadUndici = () => {
  provideRequire();
  return require('undici');
};

// In an ESM bundle from esbuild, undici can reach Node's own modules only through a global `require`. It asks for some
// of them late, so the global has to stay. Anywhere else the first line succeeds, and nothing is changed.
function provideRequire() {
  try {
    require('node:net');
  } catch {
    const value = process.getBuiltinModule('node:module').createRequire(process.execPath);
    Object.defineProperty(globalThis, 'require', { value, configurable: true, writable: true });
  }
}
