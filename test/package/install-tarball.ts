import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { install, manifest, root, run } from './consumer.ts';

/** Packs the last build and installs it outside the repository. Tests get the paths from `inject`. */
export default async function installTarball(project) {
  if (!existsSync(join(root, manifest.main))) throw new Error('There is no build to check. Run `npm run build` first.');
  const folder = mkdtempSync(join(tmpdir(), 'responses-client-package-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  try {
    await run(root, 'npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
    const tarball = join(folder, `${manifest.name}-${manifest.version}.tgz`);
    project.provide('folder', folder);
    project.provide('tarball', tarball);
    // The oldest version of the optional peer that the package says it works with.
    const peer = `@opentelemetry/api@${manifest.peerDependencies['@opentelemetry/api'].slice(1)}`;
    project.provide('consumer', await install(join(folder, 'consumer'), tarball, peer));
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
